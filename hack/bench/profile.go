package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"sync"
	"time"
)

// profiler saves the controller's profiles. The zero profiler saves none.
type profiler struct{ address, prefix string }

func (b *bench) prepareProfiles() (err error) {
	if b.profiles == "" {
		return nil
	}
	// The commands run in other directories.
	if b.profiles, err = filepath.Abs(b.profiles); err != nil {
		return err
	}
	return os.MkdirAll(b.profiles, 0o750)
}

func (f *fleet) newProfiler(ctx context.Context) (profiler, error) {
	if f.profiles == "" {
		return profiler{}, nil
	}
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return profiler{}, err
	}
	p := profiler{free.Addr().String(), filepath.Join(f.profiles, fmt.Sprintf("%d-%s-", f.size, f.column))}
	return p, free.Close()
}

func (p profiler) flags() []string { return []string{"--pprof-address=" + p.address} }

// cpu starts a profile of the given length, and returns the function that waits for it.
func (p profiler) cpu(ctx context.Context, name string, length time.Duration) (wait func()) {
	var saving sync.WaitGroup
	saving.Go(func() { p.save(ctx, name, fmt.Sprintf("profile?seconds=%.0f", length.Seconds())) })
	return saving.Wait
}

func (p profiler) servers() (stop func()) {
	if p.address == "" {
		return func() {}
	}
	return profileSelf(p.prefix + "servers.pprof")
}

// profileSelf profiles this process, until the returned function is called.
func profileSelf(file string) (stop func()) {
	var profile bytes.Buffer
	if pprof.StartCPUProfile(&profile) != nil {
		return func() {}
	}
	return func() {
		pprof.StopCPUProfile()
		if err := os.WriteFile(file, profile.Bytes(), 0o600); err != nil {
			progress("no profile of the servers: %v", err)
		}
	}
}

// save only reports a failure, since the measurement stands without its profile.
func (p profiler) save(ctx context.Context, name, path string) {
	if p.address == "" {
		return
	}
	if err := download(ctx, "http://"+p.address+"/debug/pprof/"+path, p.prefix+name+".pprof"); err != nil {
		progress("no %s profile: %v", name, err)
	}
}

func download(ctx context.Context, url, file string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(resp.Body)
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return os.WriteFile(file, data, 0o600)
}
