/* Searches in sorted arrays. */
#pragma once
