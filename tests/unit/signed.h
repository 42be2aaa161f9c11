/* A throw-away key, and signatures made with "openssl pkeyutl -sign" over an MD5's hex digits. */
#pragma once

static const char test_key[] = "1024\n"
                               "c633ca9a7b1915b9441bf60a9597b3b1a392d32729ce1d39edb3c82eba1ca163\n"
                               "7701761344063fd74282ab4f8ce5d126a70b54c80c22d672c6cdb49b4b8e8da6\n"
                               "4417b95c0061839965ef0c32f3d38f64ed84542dbd419b420ebfc19437ce8428\n"
                               "e1df7fa72cd6b5e50a3aba8e7bd4b92effc11d6bcb3b7054faac327d5e11dd29\n"
                               "0000000000000000000000000000000000000000000000000000000000000000\n"
                               "0000000000000000000000000000000000000000000000000000000000000000\n"
                               "0000000000000000000000000000000000000000000000000000000000000000\n"
                               "0000000000000000000000000000000000000000000000000000000000010001\n"
                               ".\n";

/* Of the five bytes "hello". */
static const char hello_signature[] =
    "8dfcb0c8877f86f1336fb4ddc937853c5949dcbebdb53527aec00aba0ec9860a\n"
    "df21e7909318409808a60f51815c5fd01033b25019180bca5596ddbbb2a8549e\n"
    "6961e6cb3114c99ecb6c3508862c3cbc3e2df3d22a28c4930f47a782b49a2b5b\n"
    "5525ef1c2129458a8d5c382c6c0f43e384dcd4b4496125f9fad9cbdc0e9f96ce\n"
    ".\n";
