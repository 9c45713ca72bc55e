package store

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gorm.io/gorm"
)

// On PostgreSQL, the files of the data folder that other machines need have
// copies in the database. A copy is named by its file's path on this machine,
// and kept under the part that is the same on all. On SQLite a file is its own copy.
// Chunks are written outside Write, so that no message waits for a large file.

const chunkBytes = 512 << 10

func (s *Store) copyName(path string) string {
	name, _ := filepath.Rel(string(s.pg.Data), path) // both are absolute
	return name
}

// PutCopy makes all that from holds the copy of path. It appears only when it is whole.
func (s *Store) PutCopy(path string, from io.Reader) error {
	if s.pg == nil {
		return nil
	}
	partial := "partial/" + rand.Text()
	if _, err := s.addChunks(partial, from); err != nil {
		return err
	}
	return s.db.Transaction(func(db *gorm.DB) error {
		name := s.copyName(path)
		return errors.Join(
			db.Exec("DELETE FROM chunks WHERE name = ?", name).Error,
			db.Exec("UPDATE chunks SET name = ? WHERE name = ?", name, partial).Error)
	})
}

// Copy is PutCopy from the file itself, which must be out of the agents' reach.
func (s *Store) Copy(path string) error {
	if s.pg == nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.PutCopy(path, file)
}

// ExtendCopy adds to the end of a copy, and returns how much.
func (s *Store) ExtendCopy(path string, more io.Reader) (int64, error) {
	return s.addChunks(s.copyName(path), more)
}

const copySize = "SELECT start + length(data) FROM chunks WHERE name = ? ORDER BY start DESC LIMIT 1"

// addChunks adds at least one, so that an empty file has a copy too.
func (s *Store) addChunks(name string, from io.Reader) (added int64, err error) {
	for {
		chunk, err := io.ReadAll(io.LimitReader(from, chunkBytes))
		if err == nil {
			err = s.db.Exec(`INSERT INTO chunks (name, start, added_at, data) SELECT ?, COALESCE((`+copySize+`), 0), now_ms(), ?
				ON CONFLICT (name, start) DO UPDATE SET data = chunks.data || excluded.data`, name, name, chunk).Error
		}
		if err != nil {
			return added, err
		}
		if added += int64(len(chunk)); len(chunk) < chunkBytes {
			return added, nil
		}
	}
}

// OpenCopy opens the copy of path, as long as it is now. If there is none, the error matches fs.ErrNotExist.
func (s *Store) OpenCopy(path string) (io.ReadSeekCloser, error) {
	if s.pg == nil {
		return os.Open(path)
	}
	r := &chunkReader{db: s.db, name: s.copyName(path)}
	size, err := value[int64](s.db.Raw("SELECT COALESCE(("+copySize+"), -1)", r.name))
	if err == nil && size < 0 {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	r.SectionReader = io.NewSectionReader(r, 0, size)
	return r, nil
}

// ReadCopy returns all of the copy of path.
func (s *Store) ReadCopy(path string) ([]byte, error) {
	if s.pg == nil {
		return os.ReadFile(path)
	}
	file, err := s.OpenCopy(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// chunkReader has one chunk in memory at a time.
type chunkReader struct {
	*io.SectionReader
	db    *gorm.DB
	name  string
	start int64
	data  []byte
}

func (r *chunkReader) ReadAt(p []byte, at int64) (n int, err error) {
	for n < len(p) {
		if at < r.start || at >= r.start+int64(len(r.data)) {
			row := r.db.Raw("SELECT start, data FROM chunks WHERE name = ? AND start <= ? ORDER BY start DESC LIMIT 1", r.name, at).Row()
			if err := row.Scan(&r.start, &r.data); err != nil {
				return n, err
			}
			if at >= r.start+int64(len(r.data)) {
				return n, io.ErrUnexpectedEOF
			}
		}
		copied := copy(p[n:], r.data[at-r.start:])
		n, at = n+copied, at+int64(copied)
	}
	return n, nil
}

func (*chunkReader) Close() error { return nil }

// DeleteCopies deletes the copies of all that is in a folder.
func (s *Store) DeleteCopies(dir string) error {
	if s.pg == nil {
		return nil
	}
	return s.db.Exec("DELETE FROM chunks WHERE starts_with(name, ?)", s.copyName(dir)+"/").Error
}

// ForgetCopies deletes the copies that were last written before a time, but for diffs.
func (s *Store) ForgetCopies(before Time) error {
	if s.pg == nil {
		return nil
	}
	return s.db.Exec(`DELETE FROM chunks WHERE name IN (
		SELECT name FROM chunks WHERE NOT starts_with(name, ?) GROUP BY name HAVING MAX(added_at) < ?)`,
		s.copyName(s.pg.Data.Diffs()), before).Error
}
