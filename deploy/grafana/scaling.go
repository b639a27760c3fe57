package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

var (
	workers    = gauge("workers")
	throughput = rate("tokens_total")
	computing  = rate("compute_seconds_total")
	// ideal is the throughput if no worker ever waited.
	ideal = workers + " * " + throughput + " / (" + computing + " > 0)"
)

var scaling = board{"scaling", "Whether more workers would help, and if not, why not.", []row{
	{"Throughput", []panel{
		{curve, "Tokens a second against workers", units.Short, "One point for each number of workers that this job has had. Ideal is if none ever waited.",
			[]query{{"Workers", workers}, {"Measured", throughput + " > 0"}, {"Ideal", ideal}}},
		{lines, "Tokens a second", units.Short, "Ideal is if no worker ever waited.",
			[]query{{"Measured", throughput}, {"Ideal", ideal}}},
		{lines, "Efficiency", units.PercentUnit, "Measured over ideal. Packing rows counts as computing, so this is not the speed-up over one machine.",
			[]query{{"Efficiency", computing + " / (" + workers + " > 0)"}}},
	}},
	{"Where the time goes", []panel{
		{stack, "Computing and waiting", units.Short, "In workers. Waiting is for a lease, its samples or its rows.",
			[]query{{"Computing", computing}, {"Waiting", rate("wait_seconds_total")}}},
		{lines, "Tokens a second by worker", units.Short, "A low line is a straggler.",
			[]query{{"{{instance}}", eachRate("worker_tokens_total")}}},
		{lines, "Time to exchange a round's rows", units.Seconds, "Both overlap training, and cost time only if they outlast it.", []query{
			{"Pull, median", quantile("0.5", "worker_pull_seconds")}, {"Pull, 95%", quantile("0.95", "worker_pull_seconds")},
			{"Push, median", quantile("0.5", "worker_push_seconds")}, {"Push, 95%", quantile("0.95", "worker_push_seconds")},
		}},
	}},
	{"Traffic", []panel{
		{lines, "Traffic by process", units.BitsPerSecondSI, "Compare with each host's link.", []query{
			{"{{instance}} out", "8 * " + eachRate("sent_bytes_total")},
			{"{{instance}} in", "8 * " + eachRate("received_bytes_total")},
		}},
		{lines, "Bytes a token", units.BytesSI, "Both directions. Larger rounds lower it, and raise staleness.",
			[]query{{"Bytes", rate("wire_bytes_total") + " / (" + throughput + " > 0)"}}},
		{lines, "Staleness", units.Short, "Pushes that land between a round's pull and its own push.",
			[]query{{"Median", quantile("0.5", "worker_staleness_pushes")}, {"95%", quantile("0.95", "worker_staleness_pushes")}}},
	}},
	{"Shards", []panel{
		{lines, "Rows a second by server", units.Short, "Pulled and pushed.",
			[]query{{"{{instance}}", shardLoad}}},
		{lines, "Imbalance", units.Short, "The largest over the mean. 1 is even.", []query{
			{"Servers' traffic", "max(" + shardLoad + ") / (avg(" + shardLoad + ") > 0)"},
			{"Workers' start nodes", gauge("partition_balance_ratio")},
		}},
		{lines, "Parameters by server", units.BytesIEC, "The memory that each shard takes.",
			[]query{{"{{instance}}", series("shard_bytes")}}},
	}},
}}

var shardLoad = eachRate("shard_rows_pulled_total") + " + " + eachRate("shard_rows_pushed_total")
