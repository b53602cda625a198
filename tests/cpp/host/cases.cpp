#include <gtest/gtest.h>

struct Sums : testing::Test {
    void SetUp() override { two = 2; }
    void TearDown() override { std::printf("left %s\n", testing::UnitTest::GetInstance()->current_test_info()->name()); }
    int two = 0;
};

TEST_F(Sums, Right) { EXPECT_EQ(1 + 1, two); }
TEST_F(Sums, Wrong) {
    EXPECT_NEAR(1.5, two, 0.25) << "near " << 1;
    ASSERT_LT(3, two);
    std::puts("went on");
}
TEST_F(Sums, Unwanted) { FAIL(); }
TEST(Others, Skipped) { GTEST_SKIP(); }
