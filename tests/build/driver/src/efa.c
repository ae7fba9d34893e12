/* Not AWS's driver: a module with its name and its dependencies. It is never loaded. */
#include "modinfo.h"

/* One symbol each of ib_core and ib_uverbs. */
void ib_unregister_device(void *device);
void ib_uverbs_get_ucontext_file(void *file);
void *const efa_needs[] = { ib_unregister_device, ib_uverbs_get_ucontext_file };

INFO(softdep, "pre: ib_uverbs");
INFO(license, "GPL");
