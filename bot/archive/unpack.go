package archive

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// unpack passes each file in one part of a backup to put, by its name within
// the part. It reads to the end, where the checksum is.
func unpack(ctx context.Context, backup, part string, put func(name string, modified time.Time, content io.Reader) error) (label, error) {
	var l label
	damaged := func(err error) error {
		return fmt.Errorf("%s is not a whole backup by baton (%w): use another", backup, err)
	}
	file, err := os.Open(backup)
	if err != nil {
		return l, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return l, damaged(err)
	}
	entries := tar.NewReader(zipped)
	if first, err := entries.Next(); err != nil || first.Name != labelName || json.NewDecoder(entries).Decode(&l) != nil {
		return l, damaged(errors.New("it does not start with " + labelName))
	}
	for ctx.Err() == nil {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, zipped); err == nil {
				return l, nil
			}
		}
		if err != nil {
			return l, damaged(err)
		}
		name, wanted := strings.CutPrefix(entry.Name, part+"/")
		switch {
		case entry.Typeflag != tar.TypeReg || !filepath.IsLocal(name):
			return l, damaged(fmt.Errorf("%q does not belong in one", entry.Name))
		case wanted:
			if err := put(name, entry.ModTime, entries); err != nil {
				return l, err
			}
		}
	}
	return l, ctx.Err()
}

// create writes a new, private file. It keeps the file's age, by which it expires.
func create(path string, modified time.Time, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), os.Chtimes(path, modified, modified))
}
