"""PICNet (Zheng, Cham and Cai, 2019), as pure functions."""
