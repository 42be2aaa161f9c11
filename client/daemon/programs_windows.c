/* Installs and removes the service's copy of the programs. */
#include "client/daemon/background_windows.h"

/* BOINC Manager connects to its own host only if it finds a process of this name. */
#define SERVICE_PROGRAM "boinc.exe"

static const char *const companions[] = { "boinccmd.exe", "sched_sim.exe", "README.txt",
                                          "LICENSE.txt",  "licenses",      "locale" };

static char *install_directory(void)
{
    char *root = registry_text(L"SOFTWARE\\Microsoft\\Windows\\CurrentVersion", L"ProgramFilesDir");
    char *path = text_format("%s\\Gleaner", root ? root : "C:\\Program Files");
    free(root);
    return path;
}

/* A running program cannot be deleted. It is renamed instead, and deleted at the next start of
 * Windows. */
static void remove_file(const char *directory, const char *name)
{
    struct error unused;
    char *path = text_format("%s\\%s", directory, name);
    char *aside = text_format("%s.%lu.old", path, GetCurrentProcessId());
    if (fs_size(path) >= 0 && fs_rename(path, aside, &unused) && !DeleteFileA(aside))
        MoveFileExA(aside, NULL, MOVEFILE_DELAY_UNTIL_REBOOT);
    fs_remove(path, &unused);
    free(aside);
    free(path);
}

static bool copy_tree(const char *from, const char *to, const char *name, struct error *error)
{
    char *source = text_format("%s\\%s", from, name), *target = text_format("%s\\%s", to, name);
    struct strings names = { 0 };
    bool ok = fs_size(source) >= 0 ? fs_copy(source, target, error)
                                   : !fs_exists(source) || fs_list(source, &names, error);
    for (size_t i = 0; ok && i < names.count; i++)
        ok = copy_tree(source, target, names.items[i], error);
    strings_free(&names);
    free(target);
    free(source);
    return ok;
}

char *programs_install(struct error *error)
{
    char *own = language_program_path(), *to = install_directory();
    char *daemon = text_format("%s\\gleaner.exe", to), *slash = own ? strrchr(own, '/') : NULL;
    bool ok = slash || error_windows(error, ERR_OPEN, "gleaner.exe");
    if (slash && !paths_are_same_file(own, daemon)) {
        remove_file(to, "gleaner.exe");
        ok = fs_copy(own, daemon, error);
        *slash = '\0';
        for (size_t i = 0; ok && !paths_are_same_file(own, to) && i < COUNT(companions); i++) {
            remove_file(to, companions[i]);
            ok = copy_tree(own, to, companions[i], error);
        }
    }
    char *service = text_format("%s\\" SERVICE_PROGRAM, to);
    if (ok)
        remove_file(to, SERVICE_PROGRAM);
    if (!ok || !fs_copy(daemon, service, error))
        text_set(&service, NULL);
    free(daemon);
    free(to);
    free(own);
    return service;
}

void programs_remove(void)
{
    char *directory = install_directory();
    remove_file(directory, "gleaner.exe");
    remove_file(directory, SERVICE_PROGRAM);
    for (size_t i = 0; i < COUNT(companions); i++)
        remove_file(directory, companions[i]);
    if (!RemoveDirectoryA(directory)) /* both calls remove only an empty directory */
        MoveFileExA(directory, NULL, MOVEFILE_DELAY_UNTIL_REBOOT);
    free(directory);
}
