/* The web page: who may have it, its files, and its logins. */
#pragma once

#include "client/control/operations.h"

#define PAGE_PATH "/page/"
#define PAGE_CERTIFICATE_FILE "web_cert.pem"
#define PAGE_KEY_FILE "web_key.pem"

enum { PAGE_LOGINS_MOST = 16 };

struct address;
struct http_request;

struct page {
    struct buf certificate, key; /* both empty unless TLS is offered */
    struct hex128 code;          /* of the last link, until it is used */
    double code_until;
    struct page_login {
        struct hex128 token; /* empty if the place is free */
        double used;
        struct session session;
    } logins[PAGE_LOGINS_MOST];
};

/* page.c */
void page_open(struct page *, struct log *); /* reads files, so only at the start */
void page_close(struct control *);
/* Why this request may have nothing of the page, or NULL. */
const char *page_refusal(const struct page *, const struct http_request *,
                         const struct address *peer);
/* Appends a file and returns its type, or NULL if there is none by that name. */
const char *page_file(const char *name, struct buf *);

/* Replaces client/web/words.js with the same for another language. */
void page_write_words(const char *language, struct buf *);

/* page_login.c: gives the call the session that this token stands for, if any. */
void page_resume_login(struct call *, const char *token);
