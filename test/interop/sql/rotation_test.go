//go:build interop

package sql_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// trap kills a process at the first statement that follows some text, or at the statement with that text.
type trap struct {
	text    string
	after   bool
	process func() *binary.Process
	sprung  atomic.Bool
}

// front passes connections on to a server, and springs the trap that is set.
func (s server) front(set *atomic.Pointer[trap]) (address string) {
	l, err := new(net.ListenConfig).Listen(s.Context(), "tcp", "127.0.0.1:0")
	must(s, err)
	s.Cleanup(func() { _ = l.Close() })
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		behind, err := new(net.Dialer).DialContext(s.Context(), "tcp", s.address)
		if err != nil {
			return
		}
		defer func() { _ = behind.Close() }()
		go func() { _, _ = io.Copy(client, behind) }()
		buffer, armed := make([]byte, 1<<16), false
		for {
			n, err := client.Read(buffer)
			t := set.Load()
			seen := t != nil && bytes.Contains(buffer[:n], []byte(t.text))
			if armed = armed || seen; seen && !t.after && t.sprung.CompareAndSwap(false, true) {
				t.process().Kill()
				return
			}
			if _, failed := behind.Write(buffer[:n]); err != nil || failed != nil {
				return
			}
			// PostgreSQL takes a statement up only with its commit.
			if t != nil && armed && t.after && (s.protocol == "mysql" || bytes.Contains(buffer[:n], []byte("commit"))) && t.sprung.CompareAndSwap(false, true) {
				t.process().Kill()
				time.Sleep(100 * time.Millisecond)
				return
			}
		}
	}
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go relay(client)
		}
	}()
	return l.Addr().String()
}

func TestNoLoginFailsThroughFiveRotationsThatAreEachKilledOnPostgreSQL(t *testing.T) {
	onEachPostgres(t, func(s server) {
		logins := s.rotatesUnderLoad("Role", "privileges: {login: true}, ", "ALTER TABLE lines ADD COLUMN IF NOT EXISTS m int; INSERT INTO lines VALUES (1)",
			s.object("Database", "shop", "ownerRef: {name: app}"), []*trap{
				{text: "sending-", after: true}, {text: "SCRAM-SHA-256$"}, {text: "SCRAM-SHA-256$", after: true}, {text: "VALID UNTIL  '2"}, {text: "VALID UNTIL  '2", after: true},
			})
		if logins[0].Username == logins[1].Username || logins[0].Username != logins[2].Username {
			s.Errorf("%s, %s and %s do not alternate", logins[0].Username, logins[1].Username, logins[2].Username)
		}
		s.expect("shop", "SELECT tableowner::text FROM pg_tables WHERE tablename = 'lines'", "app")
	})
}

func TestNoLoginFailsThroughFiveRotationsThatAreEachKilledOnMySQL(t *testing.T) {
	t.Parallel()
	s := startMySQL(t)
	s.rotatesUnderLoad("User", "", "CREATE TABLE IF NOT EXISTS other (n int)",
		s.object("Database", "shop", "")+s.object("Grant", "app", "userRef: {name: app}, databaseRef: {name: shop}, privileges: [ALL]"), []*trap{
			{text: "sending-", after: true}, {text: "RETAIN"}, {text: "RETAIN", after: true}, {text: `until\":\"2`}, {text: `until\":\"2`, after: true},
		})
}

// rotatesUnderLoad returns the logins that were published, in order. Each can do work on the table that the first has made.
func (s server) rotatesUnderLoad(kind, fields, work, others string, traps []*trap) (logins []login) {
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	must(s, err)
	s.Cleanup(func() { must(s, cloud.Close()) })
	url, err := cloud.Listen(s.Context(), "127.0.0.1:0")
	must(s, err)
	store := secretsmanager.New(secretsmanager.Options{Region: "us-east-1", BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("reader", "secret", "")})
	published := func() (l login) {
		if out, err := store.GetSecretValue(s.Context(), &secretsmanager.GetSecretValueInput{SecretId: new("shop/app")}); err == nil {
			_ = json.Unmarshal([]byte(*out.SecretString), &l) // An empty login fails its use.
		}
		return l
	}

	const grace = 6 * time.Second
	var set atomic.Pointer[trap]
	u := binary.NewUser(s.T, binary.AWSEnv(url)...)
	if s.protocol == "mysql" {
		s.exec("", "SET GLOBAL tls_version = ''; ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR") // The trap has to read the statements.
	}
	manifests := strings.Replace(s.config(s.front(&set)), "skip-verify", "preferred", 1) + others +
		strings.Replace(s.object(kind, "app", fields+"rotation: {gracePeriod: "+grace.String()+"}"), "spec: {", "spec: {publishConnectionDetailsTo: {name: app}, ", 1) +
		fmt.Sprintf("---\n{apiVersion: %s.sql.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {name: default}, spec: {type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1}}}\n", s.protocol)
	file := u.Write("db.yaml", manifests)
	u.OK("apply", "-f", file)
	logins = append(logins, published())
	must(s, s.try(logins[0], "shop", "CREATE TABLE lines_a (n int); ALTER TABLE lines_a RENAME TO "+map[bool]string{true: "items", false: "lines"}[s.protocol == "mysql"]))

	ctx, stop := context.WithCancel(s.Context())
	var client sync.WaitGroup
	defer client.Wait()
	defer stop()
	client.Go(func() {
		var as login
		var read time.Time
		tries := 0
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			if time.Since(read) > time.Second {
				read = time.Now()
				as = published()
			}
			// Nothing is promised to a client that stalls for longer than the grace period. Its end is cut to the second.
			if err := s.try(as, "shop", "SELECT 1"); err != nil && ctx.Err() == nil && time.Since(read) < grace-time.Second {
				s.Errorf("a login as %s failed: %v", as.Username, err)
				return
			}
			tries++
		}
		s.Logf("%d logins", tries)
	})
	for i, t := range traps {
		revised := strings.Replace(manifests, "kind: "+kind+"\nmetadata: {", fmt.Sprintf("kind: %s\nmetadata: {annotations: {trimtab.io/password-revision: r%d}, ", kind, i), 1)
		started := make(chan *binary.Process, 1)
		t.process = sync.OnceValue(func() *binary.Process { return <-started })
		set.Store(t)
		started <- u.Start("apply", "-f", u.Write("db.yaml", revised))
		t.process().Wait().Exits(-1)
		set.Store(nil)
		must(s, s.try(published(), "shop", "SELECT 1"))
		u.OK("apply", "-f", file)
		now := published()
		if logins = append(logins, now); now.Password == logins[i].Password || now != loginOf(u, strings.ToLower(kind)+"/app") {
			s.Fatalf("rotation %d has published no new password, or not to both places", i)
		}
		must(s, s.try(now, "shop", work))
	}
	binary.Eventually(s.T, "the last old password ends", func() bool {
		u.OK("apply", "-f", file)
		return s.try(logins[len(logins)-2], "shop", "SELECT 1") != nil
	})
	return logins
}

func TestScheduleReplacesAPasswordOfItsAge(t *testing.T) {
	t.Parallel()
	s, u := startPostgres(t, newestPostgres(t)), binary.NewUser(t)
	u.OK("apply", "-f", u.Write("db.yaml", s.config(s.address)+s.object("Role", "app", "privileges: {login: true}")))
	first := loginOf(u, "role/app")
	u.OK("rotate", "role", "app")
	second := loginOf(u, "role/app")
	if s.try(first, "postgres", "SELECT 1") == nil || second.Username != "app" {
		t.Error("a plain rotation has kept the old password, or changed the name")
	}
	u.Write("db.yaml", s.config(s.address)+s.object("Role", "app", "privileges: {login: true}, rotation: {every: 61m}"))
	u.OK("apply", "-f", "db.yaml")
	u.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
	s.exec("postgres", `DO $$ BEGIN EXECUTE format('COMMENT ON ROLE app IS %L', regexp_replace(shobj_description('app'::regrole, 'pg_authid'), 'since":"....', 'since":"2001')); END $$`)
	u.OK("apply", "-f", "db.yaml").Prints("password")
	if third := loginOf(u, "role/app"); third.Username != "app_a" || s.try(third, "postgres", "SELECT 1") != nil || s.try(second, "postgres", "SELECT 1") != nil {
		t.Errorf("%s is published, and it and the old password do not both work", third.Username)
	}
}

func TestAdoptedRoleRotatesThroughALeakAndMeddling(t *testing.T) {
	onEachPostgres(t, func(s server) {
		u, original := binary.NewUser(s.T), login{"app", "the-original"}
		s.exec("postgres", "SET ROLE "+admin+"; CREATE ROLE app LOGIN PASSWORD 'the-original'; ALTER ROLE app IN DATABASE postgres SET search_path = legacy, public")
		apply := func(rotation string) binary.Result {
			role := s.object("Role", "app", "privileges: {login: true}"+rotation)
			return u.Run("apply", "-f", u.Write("db.yaml", s.config(s.address)+strings.Replace(role, "metadata: {", "metadata: {annotations: {crossplane.io/external-name: app}, ", 1)))
		}
		current := func() login {
			s.Helper()
			l := loginOf(u, "role/app")
			must(s, s.try(l, "postgres", "DO $$ BEGIN ASSERT current_setting('search_path') = 'legacy, public'; END $$"))
			return l
		}
		ends := func(l login) {
			binary.Eventually(s.T, l.Username+"'s password ends", func() bool { return s.try(l, "postgres", "SELECT 1") != nil })
		}
		const patient = ", rotation: {gracePeriod: 1h}"
		apply(patient).Exits(0)
		u.OK("rotate", "role", "app")
		leaked := current()
		must(s, s.try(original, "postgres", "SELECT 1"))

		apply(", rotation: {gracePeriod: 0s}").Exits(0)
		u.OK("rotate", "role", "app")
		ends(original)
		ends(leaked)

		s.exec("postgres", "DROP ROLE "+current().Username)
		apply(patient).Exits(0).Prints("password")
		last := current()

		s.exec("postgres", "ALTER ROLE "+last.Username+" VALID UNTIL '2020-01-01'")
		apply(patient).Exits(1).Prints("VALID UNTIL 'infinity'")
		s.exec("postgres", "ALTER ROLE "+last.Username+" VALID UNTIL 'infinity'")

		apply("").Exits(0)
		u.OK("rotate", "role", "app")
		ends(last)
		current()
		u.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
	})
}
