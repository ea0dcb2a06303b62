/* The house_prices example: on Kaggle's files, if HOUSE_PRICES in the environment is their folder, and on
 * small ones as spreadsheets save them. */
#define _POSIX_C_SOURCE 200809L

#include "example.h"

#include <unistd.h>

#define HEADER "Id,Area,Veneer,SalePrice\n"
#define LAST_ROWS "3,NA,Stone,150000\n4,1500,NA,180000\n5,700,None,80000\n"
#define SOLD HEADER "1,1200,None,130000\n2,2100,Brick,250000\n" LAST_ROWS
#define UNSOLD "Id,Area,Veneer\n6,1000,Wood\n7,NA,None\n"

static int run_on(const char *sold, const char *unsold) {
    write_scratch("train.csv", sold);
    write_scratch("test.csv", unsold);
    return run_example("house_prices", "--epochs 3 train.csv test.csv");
}

TEST kaggles_files_give_pytorchs_error(void) {
    const char *folder = getenv("HOUSE_PRICES");
    if (!folder || access(folder, R_OK) != 0) SKIPm("Kaggle's files are not in the folder HOUSE_PRICES");
    ASSERTm(output,
            run_example("house_prices", "\"$HOUSE_PRICES/train.csv\" \"$HOUSE_PRICES/test.csv\"") == 0);
    ASSERT_SAYS("1460 houses to learn from, 1459 to price, 331 features");
    ASSERT_SAYS("\nmean");
    char *next = strstr(output, "\nmean") + strlen("\nmean");
    enum { TRAINING, HELD_OUT, AS_DOUBLE, AS_HALF, AS_SCALED_HALF, ERRORS };
    double errors[ERRORS];
    for (int kind = 0; kind < ERRORS; kind++)
        errors[kind] = strtod(next, &next);
    ASSERT_IN_RANGE(0.170, errors[HELD_OUT], 0.005);
    ASSERT_IN_RANGE(errors[HELD_OUT], errors[AS_DOUBLE], 1e-5);
    ASSERT(isinf(errors[AS_HALF]));
    ASSERT_IN_RANGE(errors[HELD_OUT], errors[AS_SCALED_HALF], 1e-3);
    ASSERT_EQ(1460, occurrences(read_scratch("submission.csv"), "\n"));
    PASS();
}

TEST none_is_a_category_and_na_is_missing(void) {
    ASSERTm(output, run_on(SOLD, UNSOLD) == 0);
    ASSERT_SAYS("5 houses to learn from, 2 to price, 6 features"); /* the area, four veneers and missing */
    ASSERT_EQ(NULL, strchr(output, '\r'));
    ASSERT_EQ(0, strncmp(read_scratch("submission.csv"), "Id,SalePrice\n6,", 15));
    ASSERT_EQ(6, occurrences(read_scratch("house_prices.svg"), "class='curve'"));
    PASS();
}

TEST a_spreadsheets_file_gives_the_same_result(void) {
    const char *variants[] = {
        "\xEF\xBB\xBF" SOLD,
        "Id,Area,Veneer,SalePrice\r\n1,1200,None,130000\r\n2,2100,Brick,250000\r" LAST_ROWS,
        "\"Id\",\"Area\",\"Veneer\",\"SalePrice\"\n\"1\",\"1200\",\" None \",\"130000\"\n2, 2100 "
        ",BRICK,2.5E+05\n" LAST_ROWS,
        "Sales of 2010,,,\n\n" HEADER ",,,\n1,1200,None,130000,,\n\n2,2100,Brick,250000\n" LAST_ROWS
        ",,,\n\n",
        "sep=;\nId;Area;Veneer;SalePrice\n1;1200;None;130000\n2;2100;Brick;250000\n3;;Stone;150000\n"
        "4;1500;#N/A;180000\n5;700;None;80000",
        "id,area,veneer,saleprice\n1,1200,none,130000\n2,2100,brick,250000\n3,na,stone,150000\n"
        "4,1500,na,180000\n5,700,none,80000\n",
        "saleprice\tveneer\tID\tarea\n130000\tNone\t1\t1200\n250000\tBrick\t2\t2100\n150000\tStone\t3\t\n"
        "180000\t\t4\t1500\n80000\tNone\t5\t700\n",
    };
    static char clean_output[sizeof output], clean_prices[256];
    ASSERTm(output, run_on(SOLD, UNSOLD) == 0);
    memcpy(clean_output, output, sizeof output);
    memcpy(clean_prices, read_scratch("submission.csv"), sizeof clean_prices - 1);
    for (int i = 0; i < COUNT_OF(variants); i++) {
        ASSERTm(output, run_on(variants[i], UNSOLD) == 0);
        ASSERT_STR_EQ(clean_output, output);
        ASSERT_STR_EQ(clean_prices, read_scratch("submission.csv"));
    }
    PASS();
}

TEST a_doubtful_file_is_refused_with_the_cause(void) {
    const char *cases[][2] = {
        {SOLD "8,\"1,200\",None,1\n", "line 7, column 2 (Area): \"1,200\" is in a column of numbers"},
        {SOLD "8,inf,None,1\n", "\"inf\" is in a column of numbers"},
        {SOLD "8,1,None,$200\n", "\"$200\" is in a column of numbers"},
        {SOLD "8,1,None,NA\n", "is not a price above 0"},
        {SOLD "Total,5500,,790000\n", "\"Total\" does not name a house"},
        {SOLD "Grand total,5500,,790000\n", "\"Grand total\" does not name a house"},
        {SOLD "Average for 2010,1375,,158000\n", "line 7, column 1 (Id)"},
        {SOLD "8,1,None\n", "line 7 has 3 cells, but the header has 4"},
        {SOLD "8,1,200,None,1\n", "line 7 has 5 cells"},
        {SOLD "8,1,\"None,1\n9,1,None,1\n", "never closed, in lines 7 to 8"},
        {SOLD "8,1,Gr\xE8s,1\n", "is not UTF-8 text"},
        {"\xFF\xFEI", "is not UTF-8 text"},
        {"Id;Area;Veneer;SalePrice\n1;1.200;None;1\n", "may mean thousands or a fraction"},
        {"Id,Area,area,SalePrice\n", "two columns named \"area\""},
        {"Id,Area,SalePrice\n1,2,3\n", "\"test.csv\" has a column \"Veneer\", but \"train.csv\" does not"},
        {HEADER LAST_ROWS, "needs at least 5 houses"},
        {HEADER, "has no houses"},
        {UNSOLD, "the training file comes first"},
        {"", "has no header with \"Id\""},
    };
    write_scratch("submission.csv", "earlier");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ASSERTm(cases[i][1], run_on(cases[i][0], UNSOLD) == 1);
        ASSERT_SAYS(cases[i][1]);
    }
    ASSERT_STR_EQ("earlier", read_scratch("submission.csv"));
    PASS();
}

TEST an_id_stays_text(void) {
    ASSERTm(output,
            run_on(SOLD, "Id,Area,Veneer\n=1+1,1,None\n\"a,\"\"b\"\"\",1,None\n@x,1,None\n-7,1,None\n") == 0);
    const char *rows[] = {"\n\"'=1+1\",", "\n\"a,\"\"b\"\"\",", "\n\"'@x\",", "\n-7,"};
    for (int i = 0; i < COUNT_OF(rows); i++)
        ASSERTm(rows[i], strstr(read_scratch("submission.csv"), rows[i]));
    PASS();
}

TEST it_explains_itself_and_spares_its_inputs(void) {
    ASSERT_EQ(0, run_example("house_prices", "--help"));
    ASSERT_SAYS("Usage: house_prices");
    ASSERT_EQ(2, run_example("house_prices", "train.csv"));
    ASSERT_EQ(1, run_example("house_prices", "absent.csv test.csv"));
    ASSERT_SAYS("cannot read \"absent.csv\"");
    write_scratch("train.csv", SOLD);
    ASSERT_EQ(1, run_example("house_prices", "--submission ./train.csv train.csv test.csv"));
    ASSERT_STR_EQ(SOLD, read_scratch("train.csv"));
    write_scratch("test.csv", UNSOLD);
    ASSERT_EQ(1,
              run_example("house_prices", "--epochs 1 --submission both --curve ./both train.csv test.csv"));
    ASSERT_SAYS("\"./both\" would overwrite \"both\"");
    ASSERT_FALSE(strstr(output, "houses to learn from"));
    ASSERT_EQ(1, run_example("house_prices", "--curve absent/loss.svg train.csv test.csv"));
    ASSERT_SAYS("cannot write \"absent/loss.svg\"");
    ASSERT_FALSE(strstr(output, "houses to learn from"));
    ASSERT_EQ(0, truncate(scratch("train.csv"), 17 << 20));
    ASSERT_EQ(1, run_example("house_prices", "train.csv test.csv"));
    ASSERT_SAYS("is over 16 MiB");
    PASS();
}

SUITE(house_prices) {
    isolate_tests();
    RUN_TEST(kaggles_files_give_pytorchs_error);
    RUN_TEST(none_is_a_category_and_na_is_missing);
    RUN_TEST(a_spreadsheets_file_gives_the_same_result);
    RUN_TEST(a_doubtful_file_is_refused_with_the_cause);
    RUN_TEST(an_id_stays_text);
    RUN_TEST(it_explains_itself_and_spares_its_inputs);
}

TEST_PROGRAM(house_prices)
