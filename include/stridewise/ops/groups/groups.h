/* Ranks and unique values. */
#pragma once
