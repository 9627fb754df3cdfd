// Command live takes the examples through their whole life: plan, apply, an empty
// plan, an edit and delete. It uses the sandbox unless it is given -real.
//
//	go run ./hack/live
//	go run ./hack/live -real -project shop-trial -other-account 111122223333 -subnets subnet-0a,subnet-0b
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/trimtab-cloud/trimtab/test/live"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	o, account := live.Options{Examples: "examples", In: os.Stdin, Out: os.Stdout}, live.Account{Environ: os.Environ()}
	useAccount := flag.Bool("real", false, "after the sandbox, use the AWS and Google credentials of this machine")
	flag.BoolVar(&o.Yes, "yes", false, "do not ask")
	flag.StringVar(&o.Trimtab, "trimtab", "", "`path` of the binary (default: build it)")
	flag.StringVar(&account.Region, "region", "us-east-1", "AWS `region`")
	flag.StringVar(&account.Project, "project", "", "Google project `id`")
	flag.StringVar(&account.OtherAccount, "other-account", "", "`id` of a second AWS account of yours, to share clusters with")
	flag.StringVar(&account.OtherRole, "other-role", "OrganizationAccountAccessRole", "`name` of a role there that you can assume")
	flag.StringVar(&account.Endpoint, "endpoint", "", "`URL` of an emulator that takes the place of AWS and Google")
	flag.Func("subnets", "subnet `ids` from two zones, with commas between them", func(ids string) error {
		account.Subnets = strings.Split(ids, ",")
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage, in the repository's root: go run ./hack/live [flags] [EXAMPLE...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.Only = flag.Args()

	// The signals stay caught to the end, so that a second Ctrl-C does not cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	defer context.AfterFunc(ctx, func() { fmt.Fprintln(os.Stderr, "Interrupted. Deleting what was made, which can take minutes.") })()
	// By default a closed pipe would kill the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if *useAccount {
		settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(account.Region))
		if err != nil {
			return fmt.Errorf("read the AWS settings: %w", err)
		}
		account.Credentials, o.Real = settings.Credentials, &account
	} else if account.Endpoint+account.Project+account.OtherAccount != "" || account.Subnets != nil {
		return errors.New("-endpoint, -project, -other-account and -subnets describe a real account: add -real, or leave them out")
	}
	if o.Trimtab == "" {
		o.Trimtab = filepath.Join("bin", "trimtab")
		build := exec.CommandContext(ctx, "go", "build", "-o", o.Trimtab, "./cmd/trimtab")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build trimtab, from the repository's root: %w\n%s", err, output)
		}
	}
	if o.Trimtab, err = filepath.Abs(o.Trimtab); err != nil {
		return err
	}
	return live.Run(ctx, o)
}
