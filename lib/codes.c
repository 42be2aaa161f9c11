#include "lib/codes.h"

#include "lib/base.h"

const char *suspend_reason_text(int reason)
{
    static const struct {
        int reason;
        const char *text;
    } texts[] = {
        { 1, "on batteries" },
        { 2, "computer is in use" },
        { 4, "user request" },
        { 8, "time of day" },
        { 16, "CPU benchmarks in progress" },
        { 32, "need disk space - check preferences" },
        { 128, "no recent user activity" },
        { 256, "initial delay" },
        { 512, "an exclusive app is running" },
        { 1024, "CPU is busy" },
        { 2048, "network transfer limit exceeded" },
        { 4096, "requested by operating system" },
        { 4097, "not connected to WiFi network" },
        { 4098, "battery low" },
        { 4099, "battery thermal protection" },
        { 4100, "GUI not active" },
        { 4101, "Podman initializing" },
        { 4102, "battery charge wait" },
        { 4103, "battery heat wait" },
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i].reason == reason)
            return texts[i].text;
    return "unknown reason";
}
