package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // the driver
)

// A sqliteStore belongs to one process at a time. So it needs no locks, and
// whatever it finds running when it is opened was interrupted.
type sqliteStore struct {
	db    *sql.DB
	owner *flock.Flock
}

func openSQLite(ctx context.Context, path string, config *river.Config) (_ client, _ store, err error) {
	s := &sqliteStore{owner: flock.New(path + ".lock")}
	switch owned, err := s.owner.TryLock(); {
	case err != nil:
		return nil, nil, err
	case !owned:
		return nil, nil, fmt.Errorf("another process is using %s; replicas need PostgreSQL", path)
	}
	defer func() {
		if err != nil {
			s.close()
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()

	// Create the file as private, since it will hold people's comments. SQLite gives its other files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, nil, err
	}
	dsn := "file:" + (&url.URL{Path: path}).EscapedPath() +
		"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=busy_timeout(3000)&_txlock=immediate"
	if s.db, err = sql.Open("sqlite", dsn); err != nil {
		return nil, nil, err
	}
	s.db.SetMaxOpenConns(1) // SQLite has one writer, and River would otherwise be told that it is busy

	driver := riversqlite.New(s.db)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})
	if err != nil {
		return nil, nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, nil, err
	}
	if err := s.exec(ctx, addIndexes); err != nil {
		return nil, nil, err
	}
	// Release the tasks that the last process was running. It may also have died as River's leader, and without this the new one
	// would have to wait for that term to run out.
	const release = `UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader`
	if err := s.exec(ctx, release); err != nil {
		return nil, nil, err
	}
	c, err := river.NewClient(driver, config)
	return c, s, err
}

func (*sqliteStore) lock(string) (bool, error)    { return true, nil }
func (*sqliteStore) unlock(string)                {}
func (*sqliteStore) rescue(context.Context) error { return nil }

func (s *sqliteStore) pending(ctx context.Context) (n int, err error) {
	err = s.db.QueryRowContext(ctx, countPending).Scan(&n)
	return n, err
}

func (s *sqliteStore) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.db.ExecContext(ctx, statement, args...)
	return err
}

func (s *sqliteStore) close() {
	if s.db != nil {
		s.db.Close()
	}
	s.owner.Close()
}
