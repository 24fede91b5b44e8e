"""The supervised tagger of Jiang et al. (2019): a BiLSTM-CRF over a stack of embeddings. It needs torch."""
