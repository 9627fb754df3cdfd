package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/postgres"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/rds"
)

// SQLPath is followed by a cluster's endpoint, and answers GET with the address of the server that stands behind it, as JSON.
const SQLPath = "/_sandbox/sql/"

// sqlServers are the PostgreSQL servers of the clusters. Each starts when it is first asked for.
type sqlServers struct {
	// dir is temporary for a cloud in memory, whose servers end with it. Others run on, so that their URLs work.
	dir       string
	temporary bool

	mu sync.Mutex
	// admitted holds the password that each server's administrator was last given.
	admitted map[string]string
}

func newSQLServers(o Options) *sqlServers {
	s := &sqlServers{temporary: o.Dir == "", admitted: map[string]string{}}
	if !s.temporary {
		s.dir, _ = filepath.Abs(filepath.Join(o.Dir, "postgres")) // Without a working directory, the cloud has not opened either.
	}
	return s
}

func (s *sqlServers) server(resourceID string) postgres.Server {
	return postgres.Server{Dir: filepath.Join(s.dir, resourceID)}
}

func (c *Cloud) serveSQL(w http.ResponseWriter, r *http.Request, host string) {
	db, found := c.RDS.Behind(host)
	switch {
	case !found:
		http.Error(w, fmt.Sprintf("the sandbox reaches no real server, and has no cluster at %q: use a config that a DBCluster publishes", host), http.StatusNotFound)
	case !strings.Contains(db.Engine, "postgres"):
		http.Error(w, "the sandbox runs only PostgreSQL: try MySQL objects against a server of your own, without --sandbox", http.StatusNotImplemented)
	case !db.Serves:
		http.Error(w, "the cluster does not answer yet", http.StatusServiceUnavailable)
	default:
		address, err := c.sql.start(context.WithoutCancel(r.Context()), db)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		serveJSON(w, address)
	}
}

func (s *sqlServers) start(ctx context.Context, db rds.SQLServer) (address string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "trimtab-sandbox"); err != nil {
			return "", err
		}
	}
	server := s.server(db.ResourceID)
	if _, err := os.Stat(filepath.Join(server.Dir, "data", "postmaster.pid")); err == nil && s.admitted[db.ResourceID] == db.Password {
		return server.Address(), nil
	}
	// Several processes may share the directory.
	lock := flock.New(server.Dir + ".lock")
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), lock.Lock()); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := s.restore(server, db.RestoredFrom); err != nil {
		return "", err
	}
	if err := server.Start(ctx); err != nil {
		return "", err
	}
	if err := server.Admit(ctx, db.User, db.Password, db.Database); err != nil {
		return "", err
	}
	s.admitted[db.ResourceID] = db.Password
	return server.Address(), nil
}

func (s *sqlServers) finalOf(resourceID string) string {
	return filepath.Join(s.dir, "final-"+resourceID)
}

// restore gives a new server the data that the source of its snapshot had at its end, if that has come.
func (s *sqlServers) restore(server postgres.Server, source string) error {
	if _, err := os.Stat(s.finalOf(source)); err != nil || source == "" || server.Address() != "" {
		return nil //nolint:nilerr // There is no such data.
	}
	err := os.CopyFS(server.Dir, os.DirFS(s.finalOf(source)))
	return errors.Join(err, os.Chmod(server.Dir, 0o700), os.Chmod(filepath.Join(server.Dir, "data"), 0o700))
}

// end stops the server of a cluster that is being deleted.
func (s *sqlServers) end(resourceID string, keepsSnapshot bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		return
	}
	server := s.server(resourceID)
	if server.Stop(); keepsSnapshot {
		_ = os.Rename(server.Dir, s.finalOf(resourceID)) // It may never have run.
	}
	_, _ = os.RemoveAll(server.Dir), os.Remove(server.Dir+".lock")
}

func (s *sqlServers) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.temporary || s.dir == "" {
		return nil
	}
	for resourceID := range s.admitted {
		s.server(resourceID).Stop()
	}
	if err := os.RemoveAll(s.dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
