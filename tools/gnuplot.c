#include "gnuplot.h"

#include "message.h"

#include <errno.h>
#include <gio/gio.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *terminal_for(const char *path) {
    static const struct {
        const char *ending, *terminal;
    } formats[] = {{".png", "set terminal pngcairo noenhanced size 1000,750 font 'sans,11'"},
                   {".svg", "set terminal svg noenhanced size 1000,750 font 'sans,14' background 'white'"},
                   {".pdf", "set terminal pdfcairo noenhanced size 8in,6in font 'sans,12'"}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(ending, formats[i].ending) == 0)
            return formats[i].terminal;
    return NULL;
}

bool gnuplot_check_destination(const char *path, const char *input_path) {
    struct stat input, picture;
    const bool has_input =
        (strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(input_path, &input)) == 0;
    if (has_input && stat(path, &picture) == 0 && input.st_dev == picture.st_dev &&
        input.st_ino == picture.st_ino)
        return REFUSE("--plot %s would overwrite the data", shown(path));
    return terminal_for(path) ||
           REFUSE("--plot takes a name that ends in .png, .svg or .pdf, not '%s'", shown(path));
}

/* gnuplot expands backticks and macros before it reads escapes, so octal escapes hide every character from it.
 */
void gnuplot_append_text(GString *script, const char *text) {
    g_string_append_c(script, '"');
    for (const char *byte = shown(text); *byte; byte++)
        g_string_append_printf(script, "\\%03o", (unsigned char)*byte);
    g_string_append_c(script, '"');
}

/* Through a pipe, a gnuplot that fails early would leave us a write error in place of its message. */
static bool give_script(GSubprocessLauncher *launcher, const GString *script) {
    FILE *file = tmpfile();
    const bool written = file && fputs(script->str, file) >= 0 && fseek(file, 0, SEEK_SET) == 0;
    if (written)
        g_subprocess_launcher_take_stdin_fd(launcher, dup(fileno(file)));
    else
        tell("cannot write a temporary file for gnuplot: %s", strerror(errno));
    if (file)
        fclose(file);
    return written;
}

bool gnuplot_draw(const GString *script, const char *path) {
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    TRY(give_script(launcher, script));
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) gnuplot =
        g_subprocess_launcher_spawn(launcher, &error, "gnuplot", "--default-settings", "-e",
                                    "set encoding utf8", "-e", terminal_for(path), "/dev/stdin", NULL);
    if (!gnuplot)
        return REFUSE("%s was not written, because --plot needs gnuplot (Debian's package gnuplot-nox): %s",
                      shown(path), error->message);
    g_autoptr(GBytes) picture = NULL;
    g_autoptr(GBytes) remarks = NULL;
    if (!g_subprocess_communicate(gnuplot, NULL, NULL, &picture, &remarks, &error))
        return REFUSE("%s was not written, because gnuplot failed: %s", shown(path), error->message);
    gsize size = 0;
    if (!g_subprocess_get_successful(gnuplot) || g_bytes_get_size(picture) == 0) {
        const char *text = g_bytes_get_data(remarks, &size);
        return REFUSE("%s was not written, because gnuplot failed: %.*s", shown(path), (int)size,
                      size ? text : "");
    }
    const char *bytes = g_bytes_get_data(picture, &size);
    return g_file_set_contents(path, bytes, (gssize)size, &error) ||
           REFUSE("%s was not written: %s", shown(path), error->message);
}
