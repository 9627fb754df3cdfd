package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (a *app) sandboxCommand() *cobra.Command {
	var listen string
	var transition time.Duration
	var awkward bool
	var buckets []string
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve the simulated cloud to any AWS or Google client",
		Long: `Serve the simulated cloud on a loopback address until interrupted, and print its
URL. Any access key will do. The cloud starts empty and lives in memory; with
--state it is the one that --sandbox uses in that directory.`,
		Example: `  trimtab sandbox --listen 127.0.0.1:4566
  trimtab sandbox --state .trimtab`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkLoopback(listen); err != nil {
				return fmt.Errorf("--listen %s: %w", listen, err)
			}
			options := sandbox.Options{Transition: &transition, Awkward: awkward}
			if a.sandbox = a.sandbox || cmd.Flags().Changed("state"); a.sandbox {
				if a.inBucket() {
					return errors.New("the sandbox keeps its cloud in a directory, and --state or TRIMTAB_STATE names a bucket: unset it, or give a directory")
				}
				if _, err := a.directory().Init(cmd.Context()); err != nil {
					return err
				}
				options.Dir = a.directory().SandboxDir()
			}
			url, stop, err := serveSandbox(cmd.Context(), options, listen, buckets...)
			if err != nil {
				return err
			}
			if a.result("%s", url); a.out.failure() != nil {
				return stop()
			}
			a.say("The sandbox is running. Ctrl-C stops it. For clients:\n"+
				"  export AWS_ENDPOINT_URL=%s AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox AWS_REGION=us-east-1\n"+
				"  export STORAGE_EMULATOR_HOST=%[1]s", url)
			<-cmd.Context().Done()
			return stop()
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:4566", "loopback `address`; port 0 picks a free one")
	cmd.Flags().DurationVar(&transition, "transition", sim.DefaultTransition, "how long a passing status, such as creating, lasts")
	cmd.Flags().BoolVar(&awkward, "awkward", false, "be as slow, stale and strict as the real services")
	cmd.Flags().StringSliceVar(&buckets, "bucket", nil, "`name` of a bucket to make, in S3 and in Cloud Storage; repeats")
	return cmd
}

func checkLoopback(address string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && host != "localhost" {
		return errors.New("the sandbox asks for no credentials, so it listens only on loopback: use 127.0.0.1:PORT")
	}
	return nil
}

func serveSandbox(ctx context.Context, o sandbox.Options, address string, buckets ...string) (url string, stop func() error, err error) {
	cloud, err := sandbox.New(o)
	if err != nil {
		return "", nil, err
	}
	cloud.IAM.ImplyRoles()
	for _, name := range buckets {
		if err := errors.Join(cloud.S3.Make(name, "us-east-1"), cloud.Storage.Make(name, "")); err != nil {
			return "", nil, errors.Join(err, cloud.Close())
		}
	}
	if url, err = cloud.Listen(ctx, address); err != nil {
		return "", nil, errors.Join(err, cloud.Close())
	}
	return url, cloud.Close, nil
}
