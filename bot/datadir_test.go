package bot_test

import (
	"os"
	"testing"
)

const running = "baton is running"

func TestDataFolderIsPrivateAndUnseenByGit(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*account){
		"new":   func(*account) {},
		"empty": func(a *account) { a.must(os.Mkdir(a.path("data"), 0o755)) },
		"used, then opened up": func(a *account) {
			a.serve(running)()
			a.must(os.Chmod(a.path("data"), 0o755))
			a.must(os.Chmod(a.path("data/baton.db"), 0o644))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t)
			a.git("init")
			a.configure("")
			prepare(a)
			a.serve(running)
			a.run("backup")
			a.hasMode("data", 0o700)
			a.hasMode("data/baton.db", 0o600)
			a.git("add", "--all")
			if status := a.git("status", "--porcelain"); status != "A  config.toml\n" {
				t.Errorf("git sees:\n%s", status)
			}
		})
	}
}

func TestDataFolderThatHoldsOtherThings(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{".", "var [1]"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t)
			a.git("init")
			a.configure("data_dir = '" + dir + "'")
			a.write(dir+"/notes.txt", "mine")
			a.must(os.Chmod(a.path(dir), 0o755))
			a.must(os.Chmod(a.path(dir+"/notes.txt"), 0o644))
			before := a.git("status", "--porcelain", "--untracked-files")

			// baton would expire what is in there.
			a.write(dir+"/logs/shop.log", "mine")
			holds(t, a.refused("serve"), "logs is not baton's", "set data_dir")
			a.must(os.RemoveAll(a.path(dir + "/logs")))

			a.serve(running)()
			excluded := a.read(".git/info/exclude")
			a.serve(running)
			a.run("backup")
			a.hasMode(dir, 0o755)
			a.hasMode(dir+"/notes.txt", 0o644)
			a.hasMode(dir+"/baton.db", 0o600)
			a.hasMode(dir+"/backups", 0o700)
			if after := a.git("status", "--porcelain", "--untracked-files"); after != before {
				t.Errorf("git sees:\n%swant:\n%s", after, before)
			}
			if a.read(".git/info/exclude") != excluded {
				t.Error("the excludes grow at each start")
			}
		})
	}
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.configure("")
	a.serve(running)()
	a.sql("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
	before := a.read("data/baton.db")
	holds(t, a.refused("serve"), "newer baton", "upgrade baton")
	holds(t, a.refused("export"), "newer baton")
	report, _ := a.exits(1, "doctor")
	holds(t, report, "FAIL  database", "newer baton", "cure: upgrade baton")
	a.write("newer.db", before)
	holds(t, a.refused("restore", "--replace", "newer.db"), "newer.db was written by a newer baton")
	if a.read("data/baton.db") != before {
		t.Error("the database was changed")
	}
}

func TestReadersNeitherMakeNorMigrate(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.configure("")
	holds(t, a.run("doctor"), "will make it", "no token is set")
	holds(t, a.refused("backup"), "there is no database")
	holds(t, a.refused("backup", "-"), "there is no database")
	holds(t, a.refused("export"), "there is no database")
	if a.has("data") {
		t.Fatal("a data folder was made")
	}

	a.serve(running)()
	a.sql("DELETE FROM goose_db_version WHERE version_id = (SELECT MAX(version_id) FROM goose_db_version)")
	before := a.read("data/baton.db")
	holds(t, a.run("doctor"), "will back it up and upgrade it")
	holds(t, a.refused("export"), "older format", "baton serve")
	a.run("backup")
	if a.read("data/baton.db") != before {
		t.Error("the database was changed")
	}
}
