/* BOINC's name for the Linux platform that is being compiled for. The usual case is GNU's triplet.
 * A build with musl has the same name, since no project has apps for another, and static ones run.
 */
#pragma once

#define X86_64_LINUX "x86_64-pc-linux-gnu"
#define X86_32_LINUX "i686-pc-linux-gnu"
#define ARM_64_LINUX "aarch64-unknown-linux-gnu"
#define ARM_32_LINUX "arm-unknown-linux-gnueabihf"

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#if defined __powerpc64__
#define OWN_PLATFORM "powerpc64-unknown-linux-gnu"
#elif defined __powerpc__
#define OWN_PLATFORM "powerpc-unknown-linux-gnu"
#elif defined __s390x__
#define OWN_PLATFORM "s390x-ibm-linux-gnu"
#endif
#elif defined __x86_64__
#define OWN_PLATFORM X86_64_LINUX
#elif defined __i386__
#define OWN_PLATFORM X86_32_LINUX
#elif defined __aarch64__
#define OWN_PLATFORM ARM_64_LINUX
#elif defined __ARM_PCS_VFP
#define OWN_PLATFORM ARM_32_LINUX
#elif defined __arm__
#define OWN_PLATFORM "arm-unknown-linux-gnueabi"
#elif defined __powerpc64__
#define OWN_PLATFORM "powerpc64le-unknown-linux-gnu"
#elif defined __riscv && __riscv_xlen == 64
#define OWN_PLATFORM "riscv64-unknown-linux-gnu"
#elif defined __loongarch64
#define OWN_PLATFORM "loongarch64-unknown-linux-gnu"
#endif

#ifndef OWN_PLATFORM
#error "BOINC's name for this platform is not known"
#endif
