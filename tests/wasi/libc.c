/* Uses the system through the C library, in an empty current directory. scripts/workloads.sh
 * requires the same output from the native build as from opforge, which checks our structure
 * layouts and error numbers against wasi-libc's. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
#define FAILS(call, code) printf("%s gives %s: %d\n", #call, #code, (call) == -1 && errno == (code))

static void files(void) {
    char text[32] = {0};
    struct stat status;
    FILE *file = fopen("notes", "w");
    SHOW(fprintf(file, "first line\n"));
    SHOW(fclose(file));
    file = fopen("notes", "a+");
    SHOW(fputs("second\n", file) >= 0);
    SHOW(fseek(file, 6, SEEK_SET));
    SHOW(fread(text, 1, sizeof text - 1, file));
    SHOW(ftell(file));
    printf("%s", text);
    SHOW(fcntl(fileno(file), F_GETFL) & O_APPEND ? 1 : 0);
    SHOW(isatty(fileno(file)));
    SHOW(ftruncate(fileno(file), 5));
    SHOW(futimens(fileno(file), (struct timespec[]){{1000, 0}, {2000, 0}}));
    SHOW(fclose(file));
    SHOW(stat("notes", &status));
    SHOW(S_ISREG(status.st_mode));
    SHOW(status.st_size);
    SHOW(status.st_atime);
    SHOW(status.st_mtime);
    FAILS(open("missing", O_RDONLY), ENOENT);
    FAILS(open("notes", O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
    FAILS(open("notes/below", O_RDONLY), ENOTDIR);
    FAILS(close(99), EBADF);
    int writer = open("notes", O_WRONLY);
    SHOW((fcntl(writer, F_GETFL) & O_ACCMODE) == O_WRONLY);
    SHOW(posix_fallocate(writer, 0, 0) == EINVAL);
    SHOW(close(writer));
    int reader = open("notes", O_RDONLY);
    SHOW(pread(reader, text, 1, 1LL << 45));
    SHOW(poll(&(struct pollfd){reader, POLLIN}, 1, 0));
    SHOW(close(reader));
}

static void directories(void) {
    char name[64] = {0};
    struct stat status;
    SHOW(mkdir("folder", 0700));
    SHOW(symlink("../notes", "folder/soft"));
    SHOW(readlink("folder/soft", name, sizeof name));
    SHOW(lstat("folder/soft", &status));
    SHOW(S_ISLNK(status.st_mode));
    SHOW(link("notes", "hard"));
    SHOW(rename("hard", "folder/hard"));
    SHOW(stat("folder/soft", &status));
    SHOW(status.st_nlink);
    /* More entries than one buffer of the C library holds. */
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof name, "folder/%d-with-a-longer-name", i);
        close(open(name, O_WRONLY | O_CREAT, 0600));
    }
    int count = 0, sum = 0;
    DIR *folder = opendir("folder");
    for (struct dirent *entry; (entry = readdir(folder)); count++) sum += atoi(entry->d_name);
    SHOW(closedir(folder));
    SHOW(count);
    SHOW(sum);
    FAILS(rmdir("folder"), ENOTEMPTY);
    FAILS(open("folder", O_WRONLY), EISDIR);
    FAILS(open("folder", O_RDWR | O_DIRECTORY), EISDIR);
    FAILS(open("folder", O_RDONLY | O_CREAT, 0600), EISDIR);
    FAILS(lstat("folder/soft/", &status), ENOTDIR);
    FAILS(rename("notes", "folder/hard/"), ENOTDIR);
    SHOW(mkdir("empty/", 0700));
    SHOW(rmdir("empty/"));
}

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(void) {
    char bytes[16];
    files();
    directories();
    long long start = nanoseconds();
    SHOW(usleep(10000));
    SHOW(nanoseconds() - start >= 10000000);
    SHOW(time(NULL) > 1700000000);
    SHOW(getentropy(bytes, sizeof bytes));
    return 0;
}
