#!/bin/sh
# Stands in for `make` during the driver build and lets at most EFA_BUILD_JOBS run at once.
# recipe.py embeds this file in the Dockerfile, under the rules at the top of build_driver.sh.
#
# The driver's configure step starts about a hundred test compiles, in some releases all at once, and takes one that
# was killed for a missing kernel feature. How it starts them differs by release, but each one is a call to `make`.

# A make that another make started shares that one's slot.
if [ -z "$MAKELEVEL" ]; then
    # Only the head of the queue polls.
    exec 8>/efa-stack/slots/queue
    flock 8
    slot=0
    # The real make inherits descriptor 9, so the slot stays taken until it exits.
    until exec 9>"/efa-stack/slots/$slot" && flock -n 9; do
        slot=$(((slot + 1) % EFA_BUILD_JOBS))
        [ "$slot" -ne 0 ] || sleep 0.1
    done
    exec 8>&-
fi
exec "$EFA_REAL_MAKE" "$@"
