/* On Windows a tree is a job object, and is named by the id of its first process. */
#pragma once

#include "lib/os/process_tree.h"
#include "lib/os/windows.h"

void tree_register(int pid, HANDLE process, HANDLE job); /* takes over both handles */
HANDLE tree_root(int pid);                               /* borrowed until tree_close */
double tree_root_peak(int pid);                          /* of its resident bytes */
/* Kills it, and waits for a few seconds at most until its processes have let go of their files. */
void tree_drain(int pid);
void tree_close(int pid);
