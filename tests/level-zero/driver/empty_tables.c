/* Loader 1.8 refuses a driver that lacks any of these, though their tables may stay empty. */

#define EMPTY(api, table) \
    int api##Get##table##ProcAddrTable(void); \
    int api##Get##table##ProcAddrTable(void) { return 0; }

// clang-format off
EMPTY(ze, CommandQueue) EMPTY(ze, Fence) EMPTY(ze, Image) EMPTY(ze, PhysicalMem) EMPTY(ze, Sampler)
EMPTY(ze, VirtualMem)

EMPTY(zes, Device) EMPTY(zes, Diagnostics) EMPTY(zes, Driver) EMPTY(zes, Engine) EMPTY(zes, FabricPort)
EMPTY(zes, Fan) EMPTY(zes, Firmware) EMPTY(zes, Frequency) EMPTY(zes, Led) EMPTY(zes, Memory)
EMPTY(zes, PerformanceFactor) EMPTY(zes, Power) EMPTY(zes, Psu) EMPTY(zes, Ras) EMPTY(zes, Scheduler)
EMPTY(zes, Standby) EMPTY(zes, Temperature)

EMPTY(zet, CommandList) EMPTY(zet, Context) EMPTY(zet, Debug) EMPTY(zet, Device) EMPTY(zet, Kernel)
EMPTY(zet, Metric) EMPTY(zet, MetricGroup) EMPTY(zet, MetricQuery) EMPTY(zet, MetricQueryPool)
EMPTY(zet, MetricStreamer) EMPTY(zet, Module) EMPTY(zet, TracerExp)
    // clang-format on
