package bot

import (
	"context"
	"math"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stateward/stateward/internal/bot/queue"
)

// metrics name no repository and no person, so their number is bounded and they give nothing away.
type metrics struct {
	registry   *prometheus.Registry
	deliveries *prometheus.CounterVec
	recovered  prometheus.Counter
	tasks      *prometheus.CounterVec
	duration   *prometheus.HistogramVec
	requests   *prometheus.CounterVec
}

func newMetrics(q *queue.Queue) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "stateward_" + name + "_total", Help: help}
	}
	pending := prometheus.GaugeOpts{Name: "stateward_tasks_pending", Help: "Tasks in the queue that are not finished, in all replicas."}
	add.NewGaugeFunc(pending, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), storeLimit)
		defer cancel()
		n, err := q.Pending(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(n)
	})
	return &metrics{
		registry:   registry,
		deliveries: add.NewCounterVec(counter("deliveries", "Webhook deliveries, by what became of them."), []string{"outcome"}),
		recovered:  add.NewCounter(counter("redeliveries", "Failed deliveries that GitHub was asked for again.")),
		tasks:      add.NewCounterVec(counter("tasks", "Attempts at tasks, by how they ended."), []string{"task", "outcome"}),
		requests:   add.NewCounterVec(counter("github_requests", "Requests that GitHub answered."), []string{"method", "code"}),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "stateward_batch_duration_seconds",
			Help:    "How long a batch of tasks took.",
			Buckets: prometheus.ExponentialBuckets(0.1, 2, 12),
		}, []string{"task"}),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) countRequests(next http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(m.requests, next)
}
