/* Serving embedded files, and those of one folder. */
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "net/web/parts.h"

enum { SECONDS_TO_SEND = 30 };

static const char extra_headers[] = "x-content-type-options: nosniff\r\n";

static const char *media_type(const char *path) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".mjs", "text/javascript; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".json", "application/json"},
        {".map", "application/json"},
        {".wasm", "application/wasm"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".gif", "image/gif"},
        {".webp", "image/webp"},
        {".ico", "image/x-icon"},
        {".woff2", "font/woff2"},
        {".mp3", "audio/mpeg"},
        {".ogg", "audio/ogg"},
        {".wav", "audio/wav"},
        {".mp4", "video/mp4"},
        {".webm", "video/webm"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof types / sizeof *types; i++) {
        if (strcasecmp(ending, types[i][0]) == 0) return types[i][1];
    }
    return "application/octet-stream";
}

static bool asks_for_body(struct lws *wsi) {
    return !lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI);
}

/* With no `body`, only the head is sent. */
static int answer(struct lws *wsi, const char *status, const char *type, const void *body,
                  size_t size) {
    char head[256];
    snprintf(head, sizeof head,
             "HTTP/1.1 %s\r\ncontent-type: %s\r\ncontent-length: %zu\r\n"
             "cache-control: no-store\r\n%s\r\n",
             status, type, size, extra_headers);
    wire text = {0};
    qv__wire_put(&text, head);
    if (body) qv__wire_add(&text, body, size);
    lws_set_timeout(wsi, PENDING_TIMEOUT_HTTP_CONTENT, SECONDS_TO_SEND);
    bool sent = !text.failed &&
                lws_write(wsi, (unsigned char *)text.bytes, text.length, LWS_WRITE_HTTP_FINAL) >= 0;
    qv__wire_clear(&text, 0);
    return sent ? lws_http_transaction_completed(wsi) : -1;
}

static int refuse(struct lws *wsi, const char *status) {
    return answer(wsi, status, "text/plain", asks_for_body(wsi) ? status : NULL, strlen(status));
}

static bool is_hidden(const char *path) { return strstr(path, "/."); }

/* Links are followed first, so that none leads out of the folder or to a hidden file. */
static bool find_in_folder(const site *s, const char *path, char found[PATH_MAX], size_t *size) {
    char wanted[PATH_MAX];
    if (!s->folder || is_hidden(path) ||
        snprintf(wanted, sizeof wanted, "%s%s", s->folder, path) >= PATH_MAX ||
        !realpath(wanted, found)) {
        return false;
    }
    size_t root = strcmp(s->folder, "/") == 0 ? 0 : strlen(s->folder);
    struct stat about;
    if (strncmp(found, s->folder, root) != 0 || found[root] != '/' || is_hidden(found + root) ||
        stat(found, &about) != 0 || !S_ISREG(about.st_mode)) {
        return false;
    }
    *size = (size_t)about.st_size;
    return true;
}

int qv__files_serve(const site *s, struct lws *wsi, const char *asked) {
    if (asks_for_body(wsi) && !lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI)) {
        refuse(wsi, "405 Method Not Allowed");
        return -1;
    }
    char path[PATH_MAX];
    if (*asked != '/' || snprintf(path, sizeof path, "%s%s", asked,
                                  asked[strlen(asked) - 1] == '/' ? "index.html" : "") >= PATH_MAX)
        return refuse(wsi, "404 Not Found");

    const char *type = media_type(path);
    for (const embedded_file *file = s->desc.files; file && file->name; file++) {
        if (strcmp(file->name, path + 1) == 0)
            return answer(wsi, "200 OK", type, asks_for_body(wsi) ? file->bytes : NULL, file->size);
    }
    char found[PATH_MAX];
    size_t size;
    if (!find_in_folder(s, path, found, &size)) return refuse(wsi, "404 Not Found");
    if (!asks_for_body(wsi) || size == 0) return answer(wsi, "200 OK", type, NULL, size);
    int result = lws_serve_http_file(wsi, found, type, extra_headers, sizeof extra_headers - 1);
    return result > 0 ? lws_http_transaction_completed(wsi) : result;
}
