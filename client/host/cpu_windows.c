/* Describes the processor from the CPUID instruction, after Intel's and AMD's manuals. The
 * features have the names that projects' plan classes look for on a Windows host, which differ from
 * Linux's. */
#include "client/host/host.h"

#include <cpuid.h>

#define EXTENDED 0x80000000U

enum { EAX, EBX, ECX, EDX };
enum { HAS_XGETBV = 1 << 27, AVX_STATE = 0x06, AVX512_STATE = 0xe6 };

/* A row names consecutive bits of a register, from `first_bit` up. "-" skips a bit. */
static const struct feature_row {
    unsigned leaf, word;
    unsigned state; /* the registers that Windows must save for these to be usable */
    unsigned first_bit;
    const char *names;
} rows[] = {
    { 1, EDX, 0, 0,
      "fpu vme de pse tsc msr pae mce cx8 apic - sep mtrr pge mca cmov pat pse36 psn clflush - dts "
      "acpi mmx fxsr sse sse2 ss htt tm - pbe" },
    { 1, ECX, 0, 0,
      "pni pclmulqdq - - - vmx smx - tm2 ssse3 - - - cx16 - - - - dca sse4_1 sse4_2 - movebe "
      "popcnt - aes - - - - rdrand" },
    { 1, ECX, AVX_STATE, 12, "fma" },
    { 1, ECX, AVX_STATE, 28, "avx f16c" },
    { 7, EBX, 0, 0, "fsgsbase - - bmi1 hle - - smep bmi2" },
    { 7, EBX, 0, 19, "adx" },
    { 7, EBX, AVX_STATE, 5, "avx2" },
    { 7, EBX, AVX512_STATE, 16,
      "avx512f avx512dq - - - avx512ifma - - - - avx512pf avx512er avx512cd - avx512bw avx512vl" },
    { 7, ECX, AVX_STATE, 8, "gfni vaes vpclmulqdq" },
    { 7, ECX, AVX512_STATE, 1,
      "avx512vbmi - - - - avx512_vbmi2 - - - - avx512_vnni avx512_bitalg - avx512_vpopcntdq" },
    { EXTENDED + 1, EDX, 0, 11, "syscall" },
    { EXTENDED + 1, EDX, 0, 20, "nx - - - - - page1gb rdtscp - lm 3dnowext 3dnow" },
    { EXTENDED + 1, ECX, 0, 2,
      "svm - - - sse4a - - osvw ibs - skinit wdt - lwp - tce - - - tbm topx" },
    { EXTENDED + 1, ECX, AVX_STATE, 11, "xop - - - - fma4" },
};

struct leaf {
    unsigned words[4];
};

/* Zeros if the processor has no such leaf. */
static struct leaf cpuid(unsigned number)
{
    struct leaf leaf = { 0 };
    __get_cpuid_count(number, 0, &leaf.words[EAX], &leaf.words[EBX], &leaf.words[ECX],
                      &leaf.words[EDX]);
    return leaf;
}

static unsigned saved_state(void)
{
    unsigned low = 0, high = 0;
    if (cpuid(1).words[ECX] & HAS_XGETBV)
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static char *list_features(void)
{
    struct buf text = { 0 };
    unsigned state = saved_state();
    for (const struct feature_row *row = rows; row < rows + COUNT(rows); row++) {
        unsigned bits =
            row->state & ~state ? 0 : cpuid(row->leaf).words[row->word] >> row->first_bit;
        for (const char *name = row->names; *name; bits >>= 1) {
            size_t length = strcspn(name, " ");
            if (bits & 1 && *name != '-')
                buf_printf(&text, "%s%.*s", text.size ? " " : "", (int)length, name);
            name += length + (name[length] == ' ');
        }
    }
    return buf_take(&text);
}

static char *name_model(void)
{
    struct leaf parts[4] = { cpuid(EXTENDED + 2), cpuid(EXTENDED + 3), cpuid(EXTENDED + 4) };
    unsigned signature = cpuid(1).words[EAX];
    return text_format("%s [Family %u Model %u Stepping %u]", text_trim((char *)parts),
                       (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
                       (signature >> 12 & 0xf0) | (signature >> 4 & 0xf), signature & 0xf);
}

void cpu_describe(struct host_info *info)
{
    struct leaf first = cpuid(0);
    const unsigned vendor[] = { first.words[EBX], first.words[EDX], first.words[ECX], 0 };
    info->p_vendor = xstrdup((const char *)vendor);
    info->p_model = name_model();
    info->p_features = list_features();
    info->m_cache = 1024.0 * (cpuid(EXTENDED + 6).words[ECX] >> 16);
}
