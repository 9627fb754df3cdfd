package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
)

const (
	// transition is long enough for a command to see most passing statuses.
	transition     = 100 * time.Millisecond
	serviceAccount = "live@trimtab-live.iam.gserviceaccount.com"
)

// grant is an entry of what `trimtab permissions -o json` prints.
type grant struct {
	Identity, For string
	Documents     []struct{ Document json.RawMessage }
}

// rehearsal is a life in an awkward sandbox of its own, with no permissions but the printed ones.
type rehearsal struct {
	life
	cloud   *sandbox.Cloud
	userARN string
	grants  []grant
}

func rehearse(ctx context.Context, trimtab string, e example, out *printer) (*answers, error) {
	cloud, err := sandbox.New(sandbox.Options{Awkward: true, Transition: new(transition)})
	if err != nil {
		return nil, err
	}
	defer cloud.Close()
	home, err := os.MkdirTemp("", "trimtab-"+e.prefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	r := &rehearsal{life: life{example: e, trimtab: trimtab, place: "the sandbox", out: out, disposable: true}, cloud: cloud}
	if err := r.signUp(ctx, home); err != nil {
		return nil, err
	}
	r.prepare, r.outwait = r.confine, r.skipLinger
	given, err := r.run(ctx)
	return given, errors.Join(err, r.refusals())
}

// signUp serves the sandbox, and makes the user and the service account that act in it.
func (r *rehearsal) signUp(ctx context.Context, home string) error {
	url, err := r.cloud.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	user, err := r.cloud.IAM.MintUser(sandbox.DefaultAccount, "live")
	if err != nil {
		return err
	}
	key, err := r.cloud.Google.NewKey(url, madeUp.Project, serviceAccount)
	if err != nil {
		return err
	}
	keyFile := filepath.Join(home, "google.json")
	r.userARN, r.account = user.ARN, Account{
		Credentials: credentials.NewStaticCredentialsProvider(user.AccessKeyID, user.SecretAccessKey, ""),
		// A short command saves a fifth of its time by collecting less garbage.
		Environ:  []string{"HOME=" + home, "TMPDIR=" + home, "GOOGLE_APPLICATION_CREDENTIALS=" + keyFile, "GOGC=800"},
		Endpoint: url, Inputs: madeUp,
	}
	r.sweeper = &Account{Credentials: credentials.NewStaticCredentialsProvider("root", "root", ""), Endpoint: url, Inputs: madeUp}
	return os.WriteFile(keyFile, key, 0o600)
}

// confine gives each identity what was printed for a command. One that the example makes has what the example gives it.
func (r *rehearsal) confine(ctx context.Context, command string) error {
	if r.grants == nil {
		printed, err := r.command(ctx, 0, "permissions", "-o", "json")
		if err != nil {
			return fmt.Errorf("permissions: %w", err)
		}
		if err := json.Unmarshal(printed, &r.grants); err != nil {
			return err
		}
	}
	errs := []error{r.cloud.Google.Confine(serviceAccount)}
	for _, g := range r.grants {
		if (g.For == "plan") != (command == "plan") {
			continue
		}
		var documents, permissions []string
		for _, d := range g.Documents {
			var role struct{ IncludedPermissions []string }
			errs = append(errs, json.Unmarshal(d.Document, &role))
			documents, permissions = append(documents, string(d.Document)), append(permissions, role.IncludedPermissions...)
		}
		switch {
		case g.Identity == "aws":
			errs = append(errs, r.cloud.IAM.Confine(r.userARN, documents...))
		case g.Identity == "gcp":
			errs = append(errs, r.cloud.Google.Confine(serviceAccount, permissions...))
		case strings.HasPrefix(g.Identity, "arn:"):
			errs = append(errs, r.cloud.IAM.Confine(g.Identity, documents...))
		}
	}
	return errors.Join(errs...)
}

// skipLinger first checks that the deletion went as far as it could.
func (r *rehearsal) skipLinger() error {
	held, err := r.cloud.Google.Inventory(madeUp.Project)
	if err == nil && (len(held.Instances) > 0 || len(held.Backups) == 0) {
		err = fmt.Errorf("%d instances and %d final backups are behind the connection, want only a backup", len(held.Instances), len(held.Backups))
	}
	r.cloud.Advance(google.Linger)
	return err
}

// refusals names each denied call, even one that the command got by without.
func (r *rehearsal) refusals() error {
	var denied []string
	for _, call := range r.cloud.Log() {
		switch {
		case call.Refused == nil:
		case strings.Contains(call.ARN, r.prefix): // A new identity's policy takes a while to spread.
		case call.Operation == "GetAccessKeyLastUsed": // No policy for a user covers a key that is gone.
		default:
			denied = append(denied, call.Refused.Action+" on "+call.Refused.Resource)
		}
	}
	if denied == nil {
		return nil
	}
	slices.Sort(denied)
	return fmt.Errorf("%s: the printed permissions lack %s", r.name, strings.Join(slices.Compact(denied), ", "))
}
