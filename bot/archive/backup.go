// Package archive gets baton's data out and back in: backups, restoring and
// exports. What reads may do so while baton serves, and never makes or
// migrates a database. What restores deletes and overwrites nothing.
package archive

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"baton/bot/config"
	"baton/bot/datadir"
	"baton/core"
	"baton/store"
)

// The layout of a backup, which is a gzipped tar file.
const (
	labelName    = "baton-backup.json"
	configName   = "config.toml"
	dotenvName   = ".env"
	settingsPart = "settings" // the config's folder
	outsidePart  = "outside"  // within settings: instruction files from other folders, by full path
	dataPart     = "data"
)

// These match, within a data folder, the files that tie each issue to its branch.
const (
	heldRecords     = "worktrees/*/held/*.json"
	releasedRecords = "worktrees/*/released/*.json"
)

// label is a backup's first entry.
type label struct {
	DataDir core.DataDir `json:"data_dir"` // where the paths in the database start
	MadeAt  time.Time    `json:"made_at"`
}

// Backup says what to back up.
type Backup struct {
	Config    *config.Config // only Path, Includes and DataDir count
	NoSecrets bool           // leaves out the .env
}

// Save writes the backup to a new, private file and returns its path. target
// names the file, or its folder; "" is the data folder's own for backups.
func (b Backup) Save(ctx context.Context, target string) (string, error) {
	data := core.DataDir(b.Config.DataDir)
	if _, err := os.Stat(data.Database()); err != nil {
		return "", noDatabase(data, err)
	}
	if target == "" {
		target = datadir.Backups(data)
		if err := os.MkdirAll(target, 0o700); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		target = filepath.Join(target, "baton-"+stamp()+".tar.gz")
	}
	if exists(target) {
		return "", fmt.Errorf("%s exists, and a backup overwrites nothing: give another name, or a folder", target)
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".partial-")
	if err != nil {
		return "", fmt.Errorf("cannot write in the folder %s: %w", filepath.Dir(target), errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err := errors.Join(b.Stream(ctx, file), file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return target, os.Rename(file.Name(), target)
}

// Stream writes the backup to w.
func (b Backup) Stream(ctx context.Context, w io.Writer) error {
	dir, err := filepath.EvalSymlinks(b.Config.DataDir)
	if err != nil {
		return noDatabase(core.DataDir(b.Config.DataDir), err)
	}
	data := core.DataDir(dir)
	db, err := inspect(ctx, data)
	if err != nil {
		return err
	}
	defer db.Close()
	scratch, err := scratchIn(data, ".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// The database comes first, so every file that it names is there to be found.
	snapshot := core.DataDir(scratch).Database()
	if err := db.CopyTo(snapshot); err != nil {
		return fmt.Errorf("cannot copy %s: %w", data.Database(), err)
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	p := &packer{ctx: ctx, tar: tar.NewWriter(zipped)}
	p.label(label{data, time.Now().UTC()})
	b.packSettings(p)
	p.file(snapshot, path.Join(dataPart, filepath.Base(snapshot)))
	for _, folder := range []string{data.Files(""), data.Uploads(0), data.Logs()} {
		p.folder(folder, path.Join(dataPart, filepath.Base(folder)))
	}
	for _, name := range glob(data, heldRecords, releasedRecords) {
		p.file(filepath.Join(dir, name), path.Join(dataPart, name))
	}
	if p.err != nil {
		return p.err
	}
	return errors.Join(p.tar.Close(), zipped.Close())
}

func (b Backup) packSettings(p *packer) {
	if b.Config.Path == "" {
		return
	}
	dir := filepath.Dir(b.Config.Path)
	p.file(b.Config.Path, path.Join(settingsPart, configName))
	if !b.NoSecrets {
		p.file(filepath.Join(dir, dotenvName), path.Join(settingsPart, dotenvName))
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(b.Config.Includes))) {
		name, err := filepath.Rel(dir, file)
		if err != nil || !filepath.IsLocal(name) {
			name = path.Join(outsidePart, file)
		}
		p.file(file, path.Join(settingsPart, name))
	}
}

// packer adds files to a backup until one fails. A file that is gone is passed over.
type packer struct {
	ctx context.Context
	tar *tar.Writer
	err error
}

func (p *packer) label(l label) {
	text, _ := json.Marshal(l) // its fields cannot fail
	if p.err = p.tar.WriteHeader(&tar.Header{Name: labelName, Size: int64(len(text)), Mode: 0o600, ModTime: l.MadeAt}); p.err == nil {
		_, p.err = p.tar.Write(text)
	}
}

func (p *packer) file(from, name string) { p.add(os.OpenFile, from, name) }

// folder packs ordinary files only. Agents write in some folders, so no link is followed out.
func (p *packer) folder(dir, name string) {
	root, err := os.OpenRoot(dir)
	if p.failed(err) {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(from string, entry fs.DirEntry, err error) error {
		if !p.failed(err) && entry.Type().IsRegular() {
			p.add(root.OpenFile, from, path.Join(name, from))
		}
		return p.err
	})
}

func (p *packer) add(open func(string, int, fs.FileMode) (*os.File, error), from, name string) {
	if p.failed(p.ctx.Err()) {
		return
	}
	file, err := open(from, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if p.failed(err) {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if p.failed(err) || !info.Mode().IsRegular() {
		return
	}
	if p.failed(p.tar.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: 0o600, ModTime: info.ModTime()})) {
		return
	}
	if _, err = io.CopyN(p.tar, file, info.Size()); errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s shrank while it was read: try again", file.Name())
	}
	p.failed(err)
}

func (p *packer) failed(err error) bool {
	if p.err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.err = fmt.Errorf("no backup was made: %w", err)
	}
	return err != nil || p.err != nil
}

func inspect(ctx context.Context, data core.DataDir) (*store.File, error) {
	db, err := store.Inspect(ctx, data.Database())
	return db, noDatabase(data, err)
}

func noDatabase(data core.DataDir, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database in %s: baton has not run with it yet, or --config or --data-dir is needed", data)
	}
	return err
}

// scratchIn makes a folder among the backups: private, unseen by git, and on the data's own disk.
func scratchIn(data core.DataDir, prefix string) (string, error) {
	if err := os.MkdirAll(datadir.Backups(data), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(datadir.Backups(data), prefix)
}

// glob returns names within data, whose own path may look like a pattern.
func glob(data core.DataDir, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(string(data)), pattern) // the patterns are valid
		names = append(names, found...)
	}
	return names
}

func stamp() string { return time.Now().Format("20060102-150405.000") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
