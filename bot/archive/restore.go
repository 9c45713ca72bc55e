package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"baton/bot/datadir"
	"baton/core"
	"baton/store"
)

// isDatabase tells the copy that is made before an upgrade from a whole backup.
func isDatabase(backup string) bool { return strings.EqualFold(filepath.Ext(backup), ".db") }

// RestoreSettings writes the backup's config to configPath, and its .env and
// instruction files beside that. It returns those that it wrote: a file that exists is kept.
func RestoreSettings(ctx context.Context, backup, configPath string) (written []string, err error) {
	// It is read twice, which a pipe does not allow.
	if info, err := os.Stat(backup); backup == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe or a folder: save the backup as a file, and name that", backup)
	}
	if isDatabase(backup) {
		return nil, nil
	}
	// Nothing is written until the whole backup has proved sound.
	var writes []func() error
	dir := filepath.Dir(configPath)
	_, err = unpack(ctx, backup, settingsPart, func(name string, modified time.Time, content io.Reader) error {
		path := filepath.Join(dir, name)
		if name == configName {
			path = configPath
		}
		// A config that exists has its own instruction files.
		if exists(path) || name != dotenvName && exists(configPath) {
			return nil
		}
		text, _ := io.ReadAll(content) // unpack meets the same error, and explains it
		written = append(written, path)
		writes = append(writes, func() error { return create(path, modified, bytes.NewReader(text)) })
		return nil
	})
	for _, write := range writes {
		if err == nil {
			err = write()
		}
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(written, filepath.Join(dir, dotenvName)) {
		err = datadir.HideFromGit(dir, dotenvName)
	}
	return written, err
}

// RestoreData puts the backup's data into dir, which must have no database
// unless replace is set. It returns the folder to which it moved what was in the way, or "".
func RestoreData(ctx context.Context, backup, dir string, replace bool) (aside string, err error) {
	held, err := datadir.Take(dir)
	if errors.Is(err, datadir.ErrInUse) {
		return "", fmt.Errorf("%w %s: stop it before you restore", datadir.ErrInUse, dir)
	} else if err != nil {
		return "", err
	}
	defer held.Close()
	data := held.DataDir
	if exists(data.Database()) && !replace {
		return "", fmt.Errorf("%s has a database already: add --replace to move it aside, or restore elsewhere with --data-dir", dir)
	}

	scratch, err := scratchIn(data, ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	staged := core.DataDir(scratch)
	if err := stage(ctx, backup, staged, data); err != nil {
		return "", err
	}

	aside = filepath.Join(datadir.Backups(data), "replaced-"+stamp())
	if err := swap(ctx, staged, data, aside); err != nil {
		return "", fmt.Errorf("the restore stopped halfway: %w; restore again (anything that was moved is in %s)", err, aside)
	}
	syscall.Sync()
	if !exists(aside) {
		return "", nil
	}
	return aside, nil
}

// stage unpacks the backup's data, proves the database sound, and readies it for its place in data.
func stage(ctx context.Context, backup string, staged, data core.DataDir) error {
	from := data
	if isDatabase(backup) {
		file, err := os.Open(backup)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := create(staged.Database(), time.Now(), file); err != nil {
			return err
		}
	} else {
		l, err := unpack(ctx, backup, dataPart, func(name string, modified time.Time, content io.Reader) error {
			return create(filepath.Join(string(staged), name), modified, content)
		})
		if err != nil {
			return err
		}
		if err := releaseWorktrees(staged); err != nil {
			return err
		}
		from = l.DataDir
	}
	err := verify(ctx, staged.Database())
	if newer, ok := errors.AsType[*store.NewerError](err); ok {
		newer.Path = backup
		return newer
	} else if err != nil {
		return fmt.Errorf("%s holds no sound database of baton's (%w): use another backup", backup, err)
	}
	return store.Relocate(ctx, staged.Database(), from, data)
}

// releaseWorktrees records that no issue has a worktree, so each gets one anew from its branch.
func releaseWorktrees(data core.DataDir) (err error) {
	for _, name := range glob(data, heldRecords) {
		held := filepath.Join(string(data), filepath.Dir(name))
		err = errors.Join(err, move(held, filepath.Join(filepath.Dir(held), "released"), filepath.Base(name)))
	}
	return err
}

func verify(ctx context.Context, path string) error {
	db, err := store.Inspect(ctx, path)
	if err != nil {
		return err
	}
	defer db.Close()
	if format, err := db.Format(); err != nil {
		return err
	} else if format.Has == 0 {
		return errors.New("it has none of baton's tables")
	}
	return db.Verify()
}

// swap moves the staged data in. The old database goes first and the new one
// comes last, so that no database is ever found with the other's files.
func swap(ctx context.Context, staged, data core.DataDir, aside string) error {
	var top core.DataDir
	folders := glob(staged, top.Worktrees(), top.Files(""), top.Uploads(0), top.Logs())
	if err := move(string(data), aside, slices.Concat(datadir.DatabaseFiles(top), folders)...); err != nil {
		return err
	}
	if err := move(string(staged), string(data), folders...); err != nil {
		return err
	}
	names, err := strays(ctx, staged.Database(), data)
	if err != nil {
		return err
	}
	if err := move(string(data), filepath.Join(aside, "newer"), names...); err != nil {
		return err
	}
	return move(string(staged), string(data), top.Database())
}

// strays names what in data belongs to issues and runs that are newer than the
// database. Their numbers will be given out again, and must bring nothing along.
func strays(ctx context.Context, database string, data core.DataDir) (names []string, err error) {
	db, err := store.Inspect(ctx, database)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	number := func(name string) int {
		n, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))) // 0 for a name that is none
		return n
	}
	var top core.DataDir
	for _, name := range glob(data, heldRecords, releasedRecords, top.Files("*")+"/*") {
		workspace := strings.Split(name, "/")[1]
		if known, err := db.Knows(workspace, number(name)); err != nil {
			return nil, err
		} else if !known && number(name) > 0 {
			names = append(names, name)
		}
	}
	last, err := db.LastRun()
	for _, name := range glob(data, top.Uploads(0)+"/*", top.Logs()+"/*") {
		if core.RunID(number(name)) > last {
			names = append(names, name)
		}
	}
	return names, err
}

// move passes over a name that from does not have.
func move(from, to string, names ...string) error {
	for _, name := range names {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		if !exists(source) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.Rename(source, target); err != nil {
			return err
		}
	}
	return nil
}
