/* A database on a network file system. SQLite keeps the index of its write-ahead log in a mapped
 * file, which other hosts do not see coherently. Its "unix-excl" mode keeps that in memory. */
#include "client/store/private.h"

bool remote_holds(const char *path)
{
    /* The numbers are from Linux's statfs(2), or from the file system's own source. */
    static const uint32_t types[] = {
        0x6969,     /* NFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB 2 */
        0x00c36400, /* Ceph */
        0x01021997, /* 9P */
        0x5346414f, /* AFS */
        0x01161970, /* GFS2 */
        0x7461636f, /* OCFS2 */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0xaad7aaea, /* PanFS */
        0x65735546, /* FUSE, as under Gluster and sshfs */
    };
    uv_fs_t request;
    bool known = uv_fs_statfs(NULL, &request, path, NULL) == 0, listed = false;
    for (size_t i = 0; known && i < COUNT(types); i++)
        listed |= (uint32_t)((const uv_statfs_t *)request.ptr)->f_type == types[i];
    uv_fs_req_cleanup(&request);
    return listed;
}

void remote_lock_databases(void)
{
    sqlite3_vfs *exclusive = sqlite3_vfs_find("unix-excl");
    if (exclusive)
        sqlite3_vfs_register(exclusive, true);
}
