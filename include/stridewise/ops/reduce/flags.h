/* Lets a reduction notice that its own arithmetic left the range of its type, so that it can start
 * again in a safer way. Asking the CPU's flags afterwards costs the ordinary call nothing per
 * item. */
#pragma once

#include <fenv.h>

#include "stridewise/base/base.h"

/* Lowers the flags, which earlier work may have left raised. */
SW_INLINE void sw_watch_flags(int flags) {
    if (fetestexcept(flags)) feclearexcept(flags);
}

/* Whether any of `flags` has been raised since. If so, whatever else the failed attempt raised is
 * forgotten too, since the caller is to hear only of what the second attempt raises. */
SW_INLINE bool sw_must_redo(int flags) {
    if (!fetestexcept(flags)) return false;
    feclearexcept(FE_ALL_EXCEPT);
    return true;
}
