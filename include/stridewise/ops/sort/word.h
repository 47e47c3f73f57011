/* The names that the templates use for words of BITS bits. They follow BITS as it is redefined. */
#pragma once

#define OWN(name) SW_JOIN(name, BITS)
#define WORD SW_PASTE(int, BITS, _t)
#define UNSIGNED SW_PASTE(uint, BITS, _t)
#define WORDS SW_PASTE(i, BITS, v)
#define WORD_MAX SW_PASTE(INT, BITS, _MAX)
#define WIDTH (BITS / 8)
#define LANES (SW_VECTOR_BYTES / WIDTH)
