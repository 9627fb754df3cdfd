package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	teamStacks, productionStacks = 60, 100
	// wholeRound is the number of polls in which everything is read once.
	wholeRound = 10
	// estatePoll is shorter than the default, to save time, but long enough for every object to get its turn.
	estatePoll = 5 * time.Second
)

// measurePolls counts the calls of the controller at rest. Counts need no idle machine, so both estates run at once.
func (b *bench) measurePolls(ctx context.Context) error {
	production, err := rig.ProductionStacks(productionExample, productionStacks)
	if err != nil {
		return err
	}
	estates := []struct {
		of        *metric
		size      int
		manifests string
		calls     float64
	}{{of: teamPollCalls, size: teamStacks, manifests: rig.TeamStacks(teamStacks)}, {of: productionPollCalls, size: productionStacks, manifests: production}}
	group, ctx := errgroup.WithContext(ctx)
	for i, e := range estates {
		progress("polls: %d stacks", e.size)
		group.Go(func() error {
			return b.withFleet(ctx, batchingOn, e.size, func(ctx context.Context, f *fleet) (err error) {
				if err := f.settle(ctx, e.manifests); err != nil {
					return err
				}
				estates[i].calls, err = f.countQuietCalls(ctx)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, e := range estates {
		b.estateTable.add(e.of, e.size, batchingOn, e.calls)
	}
	return nil
}

// settle stores some manifests, starts the controller, and waits until each resource is Ready and Synced.
func (f *fleet) settle(ctx context.Context, manifests string) error {
	var open []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		o := &unstructured.Unstructured{}
		if err := decoder.Decode(o); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := f.client.Create(ctx, o); err != nil {
			return err
		}
		if _, managed := catalog.For(o.GroupVersionKind().GroupKind()); managed {
			open = append(open, o)
		}
	}
	if err := f.start(ctx, estatePoll, "--sandbox-url", f.cloudURL); err != nil {
		return err
	}
	return f.await(ctx, 10*time.Minute, func() error {
		for ; len(open) > 0; open = open[1:] {
			o := open[0]
			if err := f.client.Get(ctx, client.ObjectKeyFromObject(o), o); err != nil {
				return err
			}
			if outlook, _, _ := unstructured.NestedString(o.Object, "status", "trimtab", "outlook"); outlook != string(common.OutlookSettled) {
				return fmt.Errorf("%s %s has not settled: %v", o.GetKind(), o.GetName(), o.Object["status"])
			}
		}
		return nil
	})
}

// countQuietCalls returns the average of a whole round of polls.
func (f *fleet) countQuietCalls(ctx context.Context) (float64, error) {
	// The first polls after a create still read directly.
	if err := sleep(ctx, 3*estatePoll); err != nil {
		return 0, err
	}
	f.cloud.ResetCalls()
	if err := sleep(ctx, wholeRound*estatePoll); err != nil {
		return 0, err
	}
	stats := f.cloud.Stats()
	progress("%d polls of %d stacks: %v", wholeRound, f.size, stats.Operations)
	switch lists := stats.Operations["DescribeDBClusters"]; {
	case stats.Writes > 0:
		return 0, fmt.Errorf("the quiet polls made %d writes", stats.Writes)
	case lists < wholeRound-1: // One may fall just outside.
		return 0, fmt.Errorf("the controller made only %d of %d polls: the machine is too busy", lists, wholeRound)
	}
	return float64(stats.Total) / wholeRound, nil
}
