package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// BenchmarkBucket creates clusters with a state in the sandbox's S3, and reports the bytes written for each. Then it
// reports the most bucket requests that an apply of all of them made, with no change and with one field changed.
func BenchmarkBucket(b *testing.B) {
	binary.Path(b)
	for _, clusters := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			tm := newTeam(b, "s3")
			var written atomic.Int64
			meter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				written.Add(r.ContentLength)
				tm.storage.ServeHTTP(w, r)
			}))
			defer meter.Close()
			u := tm.machine("bench").With("AWS_ENDPOINT_URL_S3="+meter.URL, "TRIMTAB_STATE_LEASE=")
			var others strings.Builder
			for i := 1; i < clusters; i++ {
				others.WriteString(cluster(fmt.Sprint("db-", i)))
			}
			apply := func(retention int) (requests int, took time.Duration) {
				tm.storage.ResetCalls()
				p := u.Start("apply", "-f", u.Write("db.yaml", others.String()+cluster("db-0", fmt.Sprint("backupRetentionPeriod: ", retention))))
				<-p.Ended() // Wait alone would give up too soon.
				took = p.Wait().Exits(0).Elapsed
				return tm.storage.Stats().Total, took
			}

			creating, createTime := apply(1)
			created := written.Load()
			var noOp, change int
			var noOpTime, changeTime time.Duration
			for retention := 1; b.Loop(); retention = retention%30 + 1 {
				requests, took := apply(retention)
				noOp, noOpTime = max(noOp, requests), noOpTime+took
				requests, took = apply(retention%30 + 1)
				change, changeTime = max(change, requests), changeTime+took
			}
			b.ReportMetric(float64(created)/float64(clusters), "create-B/cluster")
			b.ReportMetric(float64(creating), "create-requests")
			b.ReportMetric(createTime.Seconds(), "create-s")
			b.ReportMetric(float64(noOp), "no-op-requests")
			b.ReportMetric(noOpTime.Seconds()/float64(b.N), "no-op-s")
			b.ReportMetric(float64(change), "change-requests")
			b.ReportMetric(changeTime.Seconds()/float64(b.N), "change-s")
		})
	}
}
