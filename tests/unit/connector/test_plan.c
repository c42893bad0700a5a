#include "src/connector/loss.h"
#include "tests/unit/connector/support.h"

Test(plan, the_maximum_is_shared_as_spark_shares_it) {
    static const struct {
        const char *name;
        int64_t limit, sizes[5], takes[5];
    } cases[] = {
        {"a small partition still gets one", 10, {100, 50, 1}, {6, 3, 1}},
        {"usually under the limit", 200, {925, 1018, 598, 383}, {63, 69, 40, 26}},
        {"it can exceed the limit", 2, {10, 10, 10, 10, 10}, {1, 1, 1, 1, 1}},
        {"doubles, dividing first", 100, {290, 710}, {28, 71}},
        {"a limit above the backlog", 1000, {3, 0, 4}, {3, 0, 4}},
        {"nothing to read", 10, {0}, {0}},
        {"the largest limit", INT64_MAX, {INT64_MAX - 7}, {INT64_MAX - 7}},
        {"a total that overflows", 4, {INT64_MAX - 7, INT64_MAX - 7}, {4, 4}},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_range items[5];
        for (int32_t p = 0; p < 5; p++) items[p] = (kw_range){{"t", p, 7}, .until = 7 + cases[i].sizes[p]};
        kw_plan_limit(&(kw_ranges){.items = items, .count = 5}, cases[i].limit);
        for (int p = 0; p < 5; p++)
            cr_expect_eq(items[p].until - 7, cases[i].takes[p], "%s: partition %d", cases[i].name, p);
    }
}

Test(plan, each_partition_starts_where_its_history_says) {
    /* Moving on, idle, backward, aged out, new, and new but gone again. */
    static const int64_t log_starts[] = {2, 0, 1, 15, 3, KW_EARLIEST};
    static const struct {
        bool skip_aged;
        int64_t starts[6];
    } cases[] = {
        {false, {5, 5, 4, 5, 3, 9}},
        {true, {5, 5, 4, 15, 3, 9}},
    };
    kw_positions from = offsets_of("{'gone':{'0':1},'t':{'0':5,'1':5,'2':5,'3':5}}");
    kw_positions until = offsets_of("{'t':{'0':8,'1':5,'2':4,'3':20,'4':9,'5':9}}");
    kw_positions earliest = kw_positions_make(NULL);
    kw_ranges ranges = {0};
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        cr_assert_eq(kw_plan_earliest(&from, &until, cases[i].skip_aged, &earliest, NULL), KW_OK);
        for (size_t j = 0; j < earliest.count; j++)
            earliest.items[j].offset = log_starts[earliest.items[j].partition];
        cr_assert_eq(kw_plan_ranges(&from, &earliest, &until, &ranges, NULL), KW_OK);
        cr_assert_eq(ranges.count, 6);
        for (size_t p = 0; p < 6; p++) {
            cr_expect_eq(ranges.items[p].from.offset, cases[i].starts[p], "case %zu, partition %zu", i, p);
            cr_expect_eq(ranges.items[p].until, until.items[p].offset);
        }
    }
    kw_ranges_deinit(&ranges);
    kw_positions_deinit(&from);
    kw_positions_deinit(&until);
    kw_positions_deinit(&earliest);
}

Test(loss, planning_checks_run_in_sparks_order_under_both_settings) {
    static const struct {
        const char *from, *earliest, *until, *first;
        size_t warnings;
    } cases[] = {
        {"{'a':{'0':9},'b':{'0':5}}", "{'c':{'0':3},'d':{'0':-2}}", "{'a':{'0':4},'c':{'0':7},'d':{'0':2}}",
         "KAFKA_DATA_LOSS.INITIAL_OFFSET_NOT_FOUND_FOR_PARTITIONS: partition d-0 has lost offsets 0 to 1", 3},
        {"{'a':{'0':9},'b':{'0':5}}", "{'c':{'0':3}}", "{'a':{'0':4},'c':{'0':7}}",
         "KAFKA_DATA_LOSS.ADDED_PARTITION_DOES_NOT_START_FROM_OFFSET_ZERO: partition c-0 has lost offsets 0 "
         "to 2",
         2},
        {"{'a':{'0':9},'b':{'0':5}}", "{}", "{'a':{'0':4}}",
         "KAFKA_DATA_LOSS.PARTITIONS_DELETED: partition b-0 has lost any offsets from 5 on", 1},
        {"{'a':{'0':9,'1':2}}", "{'c':{'0':0}}", "{'a':{'0':9,'1':3},'c':{'0':7}}", "", 0},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_positions from = offsets_of(cases[i].from), until = offsets_of(cases[i].until);
        kw_positions earliest = offsets_of(cases[i].earliest);
        text_box log = {""};
        kw_config *config = config_of(NULL, &log);
        kw_losses losses = kw_losses_make(config);
        kw_error err = {0};
        cr_expect_eq(kw_loss_check_plan(&losses, &from, &earliest, &until, false, &err),
                     cases[i].warnings ? KW_ERR_DATA_LOSS : KW_OK);
        EXPECT_HOLDS(err.message, cases[i].first);
        if (cases[i].warnings) EXPECT_HOLDS(err.message, "failOnDataLoss=false");
        cr_expect_str_empty(log.text);

        cr_assert_eq(kw_config_set(config, "failOnDataLoss", "false", NULL), KW_OK);
        cr_expect_eq(kw_loss_check_plan(&losses, &from, &earliest, &until, false, NULL), KW_OK);
        cr_expect_eq(strncmp(log.text, cases[i].first, strlen(cases[i].first)), 0, "%s", log.text);
        size_t lines = 0;
        for (const char *c = log.text; *c; c++) lines += *c == '\n';
        cr_expect_eq(lines, cases[i].warnings, "%s", log.text);
        cr_expect_eq(losses.count, cases[i].warnings);
        kw_losses_deinit(&losses);

        kw_config_free(config);
        kw_positions_deinit(&from);
        kw_positions_deinit(&until);
        kw_positions_deinit(&earliest);
    }
}

Test(loss, out_of_range_is_judged_by_the_logs_bounds) {
    static const struct {
        int64_t earliest, latest;
        kw_loss_kind kind;
        int64_t lost_until, resume;
    } cases[] = {
        {11, 50, KW_LOSS_AGED_OUT, 11, 11},       {40, 40, KW_LOSS_AGED_OUT, 40, 40},
        {10, 11, KW_LOSS_FLICKERED, 20, 10},      {0, 10, KW_LOSS_PAST_END, 20, KW_NOWHERE},
        {0, 3, KW_LOSS_PAST_END, 20, KW_NOWHERE},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_loss loss =
            kw_loss_out_of_range(&(kw_range){{"t", 0, 10}, .until = 20}, cases[i].earliest, cases[i].latest);
        cr_expect(loss.kind == cases[i].kind && loss.range.from.offset == 10 &&
                      loss.range.until == cases[i].lost_until && loss.resume == cases[i].resume,
                  "case %zu", i);
    }
}
