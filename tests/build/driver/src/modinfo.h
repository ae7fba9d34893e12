/* MODULE_INFO without <linux/module.h>, which would double the time that each test build takes. */
#define INFO(key, value) static const char info_##key[] __used __section(".modinfo") __aligned(1) = #key "=" value
