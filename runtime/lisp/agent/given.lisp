;;;; An edit to main.rs may give call_model other messages than the conversation's own. They are
;;;; mended in a conversation that keeps nothing, and whose origin is the real one. The transcript
;;;; and the summaries go on following that.

(defun given-view (messages)
  (refresh)
  (let* ((messages (without-orphans messages))
         (given (new-conversation nil t messages *conversation* (numbers-of messages))))
    (setf (conversation-options given) (current options))
    (or (let ((*conversation* given))
          (refresh)
          (whole-view))
        (let ((digest (progn (own-view) (digest))) (cut (current cut)) (*conversation* given))
          (squeezed-view digest (unsummarised cut))))))

(defun unsummarised (cut)
  "Return the messages to send but for those before the origin's CUT, or else the latest of them."
  (let* ((numbers (loop for i from (first-message) below (message-count)
                        when (or (made-up-p i) (>= (real-number i) cut)) collect i))
         (tokens (loop for i in numbers sum (first (step-at i)))))
    (loop while (and numbers (> tokens (view-room)) (< (first numbers) (current question)))
          do (decf tokens (first (step-at (pop numbers)))))
    (loop for i in numbers append (rest (step-at i)))))

(defun numbers-of (messages)
  "Return a vector of the number that each of MESSAGES has in the conversation, or NIL."
  (let ((end (message-count)))
    (reverse (map 'vector
                  (lambda (message)
                    (let ((i (position message (current messages)
                                       :test #'equal :from-end t :end end)))
                      (and i (setf end i))))
                  (reverse messages)))))

(defun real-number (i)
  (if (current origin) (svref (current numbers) i) i))

(defun made-up-p (i)
  (not (real-number i)))

(defun without-orphans (messages)
  "If MESSAGES begin with results whose call is gone, make those into a message of the user's."
  (let* ((start (if (role-p "system" (field messages 0)) 1 0))
         (end (or (position-if-not (lambda (it) (role-p "tool" it)) messages :start start)
                  (length messages))))
    (if (= start end)
        messages
        (concatenate 'vector (subseq messages 0 start)
                     (list (results-as-text (coerce (subseq messages start end) 'list)))
                     (subseq messages end)))))
