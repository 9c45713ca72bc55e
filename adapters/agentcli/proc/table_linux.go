package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// The kernel sends Pdeathsig when the starting thread ends. Go ends a thread
// only if a goroutine exits while locked to it, which nothing in baton does.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func processTable() []entry {
	folders, _ := os.ReadDir("/proc")
	var table []entry
	for _, folder := range folders {
		pid, err := strconv.Atoi(folder.Name())
		if err != nil {
			continue
		}
		// "pid (name) state parent group session …", where the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + folder.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 4 || fields[0] == "Z" {
			continue
		}
		parent, _ := strconv.Atoi(fields[1])
		session, _ := strconv.Atoi(fields[3])
		environ, _ := os.ReadFile("/proc/" + folder.Name() + "/environ")
		table = append(table, entry{pid, parent, session, markIn(environ)})
	}
	return table
}
