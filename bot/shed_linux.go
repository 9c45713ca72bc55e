package bot

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the pages of baton's own file, of which the kernel maps
// far more than are used. They stay in its file cache, and come back from there.
func unmapProgram() {
	self, _ := os.Executable()
	maps, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var readOnly bool
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var mode string
		if n, _ := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); n == 3 {
			start, end = from, to
			readOnly = mode[1] != 'w' && strings.HasSuffix(line, " "+self+"\n")
		}
		// A page that the loader has written to would lose that.
		if size, ok := strings.CutPrefix(line, "Anonymous:"); ok && readOnly && strings.TrimSpace(size) == "0 kB" {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
