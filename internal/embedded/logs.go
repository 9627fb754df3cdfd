package embedded

import (
	"io"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// RouteLogs sends to w what Kubernetes' libraries would print on standard error.
// Their loggers are process-wide, so call it once, before Open.
func RouteLogs(w io.Writer, level slog.Level) logr.Logger {
	logger := logr.FromSlogHandler(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))
	klog.SetLogger(logger.V(1)) // Its errors always show; its chatter is for debugging.
	ctrllog.SetLogger(logger)
	log.SetOutput(w)
	return logger
}
