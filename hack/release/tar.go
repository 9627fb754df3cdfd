package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"
)

type file struct {
	name string
	mode int64
	data []byte
}

// readTree reads a file or a directory, following links, and names it as.
func readTree(source, as string) ([]file, error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		data, err := os.ReadFile(source)
		return []file{{as, 0o644, data}}, err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, e := range entries {
		if e.Name() == ".trimtab" {
			continue // State left by trying an example holds passwords.
		}
		tree, err := readTree(filepath.Join(source, e.Name()), path.Join(as, e.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, tree...)
	}
	return files, nil
}

// tarOf records no owner or time, so equal files give equal bytes.
func tarOf(files []file) ([]byte, error) {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: time.Unix(0, 0)}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}

func tarGzip(files []file) ([]byte, error) {
	data, err := tarOf(files)
	if err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return buf.Bytes(), err
}
