package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// A postgresStore is shared by replicas.
//
// Each replica keeps one session of its own, in which it holds advisory locks:
// one on its name for as long as it lives, and one on each group that it works
// on. PostgreSQL frees them all when the session ends, so a running task whose
// replica's name can be locked has been interrupted.
//
// If the session breaks while its replica lives on, other replicas may repeat its
// tasks until it has a new session. Repeating a command is harmless. Two checks of
// one commit may finish out of order, and running the check again mends that.
type postgresStore struct {
	pool *pgxpool.Pool
	name string

	mu      sync.Mutex
	session *pgx.Conn // nil if it broke
}

// sessionTimeout bounds one statement in the session.
const sessionTimeout = 10 * time.Second

func openPostgres(ctx context.Context, url string, config *river.Config) (_ client, _ store, err error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's error is left out, because it may quote the password.
		return nil, nil, errors.New("the URL is not valid; write postgres://USER:PASSWORD@HOST/DATABASE")
	}
	s := &postgresStore{name: config.ID}
	if s.pool, err = pgxpool.NewWithConfig(ctx, settings); err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if err := s.connect(ctx); err != nil {
		return nil, nil, err
	}

	// Replicas that start together migrate one after another.
	driver := riverpgxv5.New(s.pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})
	if err != nil {
		return nil, nil, err
	}
	if _, err := s.session.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('stateward migration', 0))`); err != nil {
		return nil, nil, err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	if err == nil {
		err = s.exec(ctx, addIndexes)
	}
	s.unlock("migration")
	if err != nil {
		return nil, nil, err
	}
	c, err := river.NewClient(driver, config)
	return c, s, err
}

// connect starts the session and locks the replica's name. The keepalive settings
// make the server end the session a minute after this machine stops answering.
func (s *postgresStore) connect(ctx context.Context) error {
	session, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	_, err = session.Exec(ctx, `SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; `+
		`SET tcp_keepalives_count = 3; SET tcp_user_timeout = 60000`)
	if err == nil {
		_, err = session.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('stateward replica ' || $1, 0))`, s.name)
	}
	if err != nil {
		return errors.Join(err, session.Close(ctx))
	}
	s.session = session
	return nil
}

// queryBool runs a query with one boolean result in the session. On any failure it
// ends the session, since the state of its locks is then unknown. It takes no
// context, because cancelling one query would end the session and free the locks of every worker.
func (s *postgresStore) queryBool(query string, args ...any) (answer bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), sessionTimeout)
	defer cancel()
	if s.session == nil {
		if err := s.connect(ctx); err != nil {
			return false, err
		}
	}
	if err = s.session.QueryRow(ctx, query, args...).Scan(&answer); err != nil {
		s.session.Close(ctx)
		s.session = nil
	}
	return answer, err
}

func (s *postgresStore) lock(group string) (bool, error) {
	return s.queryBool(`SELECT pg_try_advisory_lock(hashtextextended('stateward ' || $1, 0))`, group)
}

// unlock ignores a failure, since that ends the session and so frees the lock too.
func (s *postgresStore) unlock(group string) {
	_, _ = s.queryBool(`SELECT pg_advisory_unlock(hashtextextended('stateward ' || $1, 0))`, group)
}

func (s *postgresStore) rescue(ctx context.Context) error {
	// This query only finds out whether the session is broken, so that it gets replaced.
	if _, err := s.queryBool(`SELECT true`); err != nil {
		return err
	}
	_, err := s.pool.Exec(ctx, `
		WITH runners AS MATERIALIZED (
			SELECT DISTINCT attempted_by[cardinality(attempted_by)] AS name FROM river_job WHERE state = 'running'
		), dead AS MATERIALIZED (
			SELECT name FROM runners WHERE pg_try_advisory_xact_lock(hashtextextended('stateward replica ' || name, 0))
		)
		UPDATE river_job SET state = 'available'
		WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] IN (SELECT name FROM dead)`)
	return err
}

func (s *postgresStore) pending(ctx context.Context) (n int, err error) {
	err = s.pool.QueryRow(ctx, countPending).Scan(&n)
	return n, err
}

func (s *postgresStore) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.pool.Exec(ctx, statement, args...)
	return err
}

func (s *postgresStore) close() {
	if s.session != nil {
		s.session.Close(context.Background())
	}
	s.pool.Close()
}
