/* Partitions and order statistics. */
#pragma once
