package main

const (
	ofJob  = `{training="$training"}`
	window = "[$__rate_interval]"
)

func series(name string) string { return "hetvec_" + name + ofJob }

// gauge drops the instance, so that a line goes on when the coordinator is replaced.
func gauge(name string) string { return "max(" + series(name) + ")" }

func total(name string) string { return "sum(" + series(name) + ")" }

func eachRate(name string) string { return "rate(" + series(name) + window + ")" }

func rate(name string) string { return "sum(" + eachRate(name) + ")" }

func quantile(q, histogram string) string {
	return "histogram_quantile(" + q + ", sum by (le) (" + eachRate(histogram+"_bucket") + "))"
}
