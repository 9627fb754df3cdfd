// Package live takes the examples through their whole life with the trimtab
// binary: in the sandbox, holding only the printed permissions, and then, if asked,
// in a real account, whose answers it compares with the sandbox's.
package live

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Options say what to run, and where.
type Options struct {
	// Trimtab is the path of the binary, and Examples that of the examples' directory.
	Trimtab, Examples string
	// Only names the examples to run. Empty means all.
	Only []string
	// Real is nil unless a real account is to be used.
	Real *Account
	// Yes skips the question, whose answer comes from In.
	Yes bool
	In  io.Reader
	Out io.Writer
}

// Account is a real account, and what the examples leave to their user.
type Account struct {
	Credentials aws.CredentialsProvider
	// Environ is the user's, in which trimtab finds Google's credentials.
	Environ []string
	// Endpoint, if set, takes the place of AWS and Google.
	Endpoint string
	Inputs
}

// Inputs replace the examples' made-up values.
type Inputs struct {
	Region string
	// OwnAccount is the id of the account, which Run asks STS for.
	OwnAccount string
	// Project is the Google project.
	Project string
	// OtherAccount receives shares, and OtherRole is the name of the role to assume there.
	OtherAccount, OtherRole string
	Subnets                 []string
}

// printer keeps the lines of examples that run side by side apart.
type printer struct {
	mu  sync.Mutex
	out io.Writer
}

func (p *printer) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(p.out, format+"\n", args...)
}

// Run returns once all that it made is gone, even if ctx has ended. An answer that
// differs from the sandbox's is reported, and is no error.
func Run(ctx context.Context, o Options) error {
	out := &printer{out: o.Out}
	examples, err := readExamples(o.Examples, o.Only)
	if err != nil {
		return err
	}
	if o.Real != nil {
		if examples, err = consent(ctx, o, examples, out); err != nil {
			return err
		}
	}
	rehearsed, err := sideBySide(examples, func(e example) (*answers, error) { return rehearse(ctx, o.Trimtab, e, out) })
	if err != nil || o.Real == nil {
		return err
	}
	given, err := sideBySide(examples, func(e example) (*answers, error) {
		return (&life{example: e, trimtab: o.Trimtab, place: "your account", account: *o.Real, out: out}).run(ctx)
	})
	for i, e := range examples {
		differences := given[i].differences(rehearsed[i])
		out.say("\n%s: differences from the sandbox: %d", e.name, len(differences))
		for _, line := range differences {
			out.say("  %s", line)
		}
	}
	return err
}

func sideBySide(examples []example, run func(example) (*answers, error)) ([]*answers, error) {
	all, errs := make([]*answers, len(examples)), make([]error, len(examples))
	var group sync.WaitGroup
	for i, e := range examples {
		group.Go(func() { all[i], errs[i] = run(e) })
	}
	group.Wait()
	return all, errors.Join(errs...)
}

// consent names what will be made, and returns the examples that can run if the user agrees.
func consent(ctx context.Context, o Options, examples []example, out *printer) (chosen []example, err error) {
	var lines []string
	for _, e := range examples {
		if missing := e.missing(o.Real.Inputs); missing != nil {
			out.say("Skipping %s, which needs %s.", e.name, strings.Join(missing, " and "))
			continue
		}
		chosen, lines = append(chosen, e), append(append(lines, e.name+":"), e.makes()...)
	}
	if chosen == nil {
		return nil, errors.New("no example is left to run")
	}
	caller, err := sts.NewFromConfig(o.Real.config()).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("find the AWS account: %w", err)
	}
	o.Real.OwnAccount = aws.ToString(caller.Account)
	out.say("As %s in %s, with the other account %s and the Google project %s, this makes and then deletes:\n\n%s\n",
		aws.ToString(caller.Arn), o.Real.Region, cmp.Or(o.Real.OtherAccount, "(none)"), cmp.Or(o.Real.Project, "(none)"), strings.Join(lines, "\n"))
	out.say("The databases are billed while they exist. RDS's service-linked role stays, if this makes it.")
	if o.Yes {
		return chosen, nil
	}
	out.say("Type yes to go on:")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(o.In).ReadString('\n') // No answer is a no.
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		if line == "yes" {
			return chosen, nil
		}
	case <-ctx.Done():
	}
	return nil, errors.New("not confirmed: nothing was made")
}

// config reaches the account directly, so that its calls are not compared.
func (a Account) config() aws.Config {
	config := aws.Config{Region: a.Region, Credentials: a.Credentials}
	if a.Endpoint != "" {
		config.BaseEndpoint = &a.Endpoint
	}
	return config
}

// newPrefix starts the names of one run of one example.
func newPrefix() string { return "live-" + strings.ToLower(rand.Text()[:6]) + "-" }
