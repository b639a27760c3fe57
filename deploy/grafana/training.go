package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

var training = board{"training", "How far a job is, whether it is learning, and what a failure would cost.", []row{
	{"Now", []panel{
		{number, "Progress", units.PercentUnit, "Of the current stage. Only NSHE has more than one.",
			[]query{{"", gauge("progress_ratio")}}},
		{number, "Time left", units.Seconds, "In the current stage, at the recent pace.",
			[]query{{"", "(1 - " + gauge("progress_ratio") + ") / (max(deriv(" + series("progress_ratio") + window + ")) > 0)"}}},
		{number, "Tokens a second", units.Short, "Of all workers.",
			[]query{{"", throughput}}},
		{number, "Last checkpoint", units.Seconds, "Its age: the work that a crash would lose.",
			[]query{{"", gauge("checkpoint_age_seconds")}}},
	}},
	{"Learning", []panel{
		{lines, "Progress", units.PercentUnit, "A step back is a return to a checkpoint, or a new stage.",
			[]query{{"Done", gauge("progress_ratio")}}},
		{lines, "Loss", units.Short, "The recent mean on the training samples.",
			[]query{{"Loss", gauge("loss") + " > 0"}}},
		{lines, "Learning rate", units.ScientificNotation, "As the schedule has it now.",
			[]query{{"Rate", gauge("learning_rate")}}},
	}},
	{"Members", []panel{
		{lines, "Members", units.Short, "Training needs every wanted server, and at least one worker.",
			[]query{{"Workers", workers}, {"Servers", gauge("servers")}, {"Servers wanted", gauge("servers_wanted")}}},
		{lines, "Setbacks", units.Short, "Counted since the present coordinator and servers started.", []query{
			{"Leases reassigned", total("leases_reassigned_total")},
			{"Returns to a checkpoint", total("recoveries_total")},
			{"Pushes refused", total("shard_pushes_refused_total")},
		}},
		{lines, "Gossip health", units.Short, "Above 0, a process is short of CPU or is losing packets.",
			[]query{{"{{instance}}", series("gossip_health_score")}}},
	}},
	{"Checkpoints and memory", []panel{
		{lines, "Checkpoint times", units.Seconds, "Training pauses while a checkpoint is written.", []query{
			{"Age", gauge("checkpoint_age_seconds")},
			{"Interval", gauge("checkpoint_interval_seconds")},
			{"Time to write", gauge("checkpoint_duration_seconds")},
		}},
		{lines, "Checkpoints", units.Short, "Counted since the present coordinator started.",
			[]query{{"Written", total("checkpoints_total")}, {"Failed", total("checkpoint_failures_total")}}},
		{lines, "Resident memory", units.BytesIEC, "Includes the mapped graph, which the system can page out.",
			[]query{{"{{instance}}", "process_resident_memory_bytes" + ofJob}}},
	}},
}}
