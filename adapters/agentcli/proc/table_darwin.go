package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS cannot tie a child's life to its parent's. The CLIs leave when their stdin closes.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func processTable() []entry {
	const zombie = 5
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var table []entry
	for _, p := range processes {
		pid := int(p.Proc.P_pid)
		session, err := unix.Getsid(pid)
		if err != nil || p.Proc.P_stat == zombie {
			continue
		}
		argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
		table = append(table, entry{pid, int(p.Eproc.Ppid), session, markIn(argsAndEnviron)})
	}
	return table
}
