/* Not AWS's module: one with its name and the same weak tie to NVIDIA's driver. It is never loaded. */
#include "modinfo.h"

void __weak nvidia_p2p_get_pages(void);
void *const efa_nv_peermem_needs[] = { nvidia_p2p_get_pages };

INFO(softdep, "pre: nvidia");
INFO(license, "GPL");
