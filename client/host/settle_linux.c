/* Gives back the memory that the daemon needed only for a while. Most of it is the code of
 * libraries that ran once, at the start or for a connection. Those pages stay in the kernel's
 * cache, from where they return when they are next used, but are now the first that it would
 * reclaim. */
#include <link.h>
#include <malloc.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client/host/private.h"

/* The wait doubles each time, so a busy daemon seldom pays for taking its pages back. */
#define FIRST_WAIT 5.0
#define LONGEST_WAIT 600.0
enum { FAULTS_WORTH_IT = 200 };

/* The loader has written to such a library's code, which the file cannot then replace. */
static bool has_patched_code(const struct dl_phdr_info *library, const ElfW(Phdr) * table)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
    for (const ElfW(Dyn) *entry = (const void *)(library->dlpi_addr + table->p_vaddr);
         entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_TEXTREL ||
            (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL))
            return true;
    return false;
}

/* The program itself has no name here. It is left alone, and with it a debugger's breakpoints. */
static int release_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    const ElfW(Phdr) *segments = library->dlpi_phdr;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    bool may = strstr(text_or_empty(library->dlpi_name), "/lib");
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        may &= segments[i].p_type != PT_DYNAMIC || !has_patched_code(library, &segments[i]);
    for (size_t i = 0; may && i < library->dlpi_phnum; i++) {
        uintptr_t start = library->dlpi_addr + segments[i].p_vaddr;
        uintptr_t first = (start + page - 1) / page * page;
        uintptr_t end = (start + segments[i].p_filesz) / page * page;
        if (segments[i].p_type == PT_LOAD && !(segments[i].p_flags & PF_W) && first < end)
            madvise((void *)first, end - first, MADV_DONTNEED); /* NOLINT: likewise */
    }
    return 0;
}

static long page_faults(void)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

double settle_review(struct settling *settling)
{
    double now = monotonic_now();
    if (settling->due <= 0) {
        if (page_faults() - settling->faults < FAULTS_WORTH_IT)
            return INFINITY;
        settling->wait = fmin(fmax(2 * settling->wait, FIRST_WAIT), LONGEST_WAIT);
        settling->due = now + settling->wait;
    }
    if (now < settling->due)
        return settling->due - now;
#ifdef M_ARENA_MAX /* only glibc keeps what is freed */
    malloc_trim(0);
#endif
    dl_iterate_phdr(release_library, NULL);
    settling->faults = page_faults();
    settling->due = 0;
    return INFINITY;
}
