;;;; Summaries, at a resolution that falls with age. Each is (start end level text check): it covers
;;;; the messages from START up to END, and one of level 2 stands for ten of level 1. A file
;;;; caches them, and CHECK tells whether the messages are still the ones that were summarised.

(defvar %*summaries-left* 10 "How many more summary requests this question may make.")

(defun %checksum (start end)
  (let ((sum 0))
    (%while (< start end)
      (setq sum (%mix sum (%hash (%message-text start))) start (+ start 1)))
    sum))

(defun %read-summaries ()
  (let ((text (%read-text (%beside %*path* ".summaries.json"))))
    (when text
      (%use-cache (%parse-json text)))))

(defun %use-cache (cache)
  (let ((after (%first-message)) (plain (%field cache "no_thinking_before")))
    (when (and (%fixnump plain) (<= plain (%size %*messages*)))
      (%set %*view* 3 plain))
    (setf (%summaries)
          (%collecting
            (dolist (entry (and (%field cache "summaries" 0) (%listed (%field cache "summaries"))))
              (destructuring-bind (start last level text check)
                  (mapcar (lambda (key) (%field entry key))
                          '("first" "last" "level" "text" "check"))
                (when (and (%fixnump start) (%fixnump last) (%fixnump level) (stringp text)
                           (<= after start last (- (%size %*messages*) 2))
                           (eq check (%checksum start (+ last 1))))
                  (%collect (list start (setq after (+ last 1)) level text check)))))))))

(defun %write-summaries ()
  (let ((path (%beside %*path* ".summaries.json"))
        (entries (loop for (start end level text check) in (%summaries)
                       collect `(:object-plist "first" ,start "last" ,(1- end) "level" ,level
                                               "text" ,text "check" ,check))))
    (when path
      (%save-text path (%json-write `(:object-plist "no_thinking_before" ,(%ref %*view* 3)
                                                    "summaries" ,(coerce entries 'vector))
                                    (%object t) %newline)))))

(defun %stretches ()
  "Return the summaries up to the cut, with (start end) for each stretch that has none."
  (let ((start (%first-message)))
    (%collecting
      (dolist (summary (%summaries))
        (when (< start (first summary))
          (%collect (list start (first summary))))
        (%collect summary)
        (setq start (second summary)))
      (when (< start (%cut))
        (%collect (list start (%cut)))))))

(defun %gap ()
  (find-if-not #'cddr (%stretches) :from-end t))

(defun %ten-alike ()
  "Return the oldest ten of more than ten summaries in a row of one level."
  (loop for rest on (%stretches)
        when (and (third (car rest)) (nthcdr 10 rest)
                  (loop for other in rest repeat 11 always (eq (third other) (third (car rest)))))
          return (subseq rest 0 10)))

(defun %summarise ()
  "Fill gaps from the latest back, and merge summaries, as far as this question's allowance goes."
  (let ((before %*summaries-left*) (old (%summaries)))
    (%while (and (> %*summaries-left* 0)
                 (cond ((%gap) (apply #'%summarise-messages (%gap)))
                       ((%ten-alike) (%merge-summaries (%ten-alike))))))
    (when (> before 0)
      (%notice
       "the history is long: made ~d summar~:@p of older messages~:[~;. A question makes at ~
        most ten such requests, and later ones will summarise the rest~]."
       (length (set-difference (%summaries) old)) (%gap)))
    (or (%drop-thinking) (%write-summaries))))

(defun %summarise-messages (start end)
  (let ((from (min (%reach end start (floor (* %*context* 7) 10)) (1- end))))
    (when (and (> from start) (%fits-between-p start from (floor %*context* 10)))
      (setq from start))
    (%add-summary from end 1 (loop for i from from below end collect (car (%shown i))))))

(defun %fits-between-p (start end tokens)
  (eq (%reach end start tokens) start))

(defun %merge-summaries (group)
  (%add-summary (first (first group)) (second (car (last group))) (1+ (third (first group)))
                (mapcar #'fourth group)))

(defun %add-summary (start end level parts)
  (let ((text (%ask-for-summary start end parts)))
    (when text
      (setf (%summaries)
            (sort (cons (list start end level text (%checksum start end))
                        (remove-if (lambda (old) (< -1 (- (first old) start) (- end start)))
                                   (copy-list (%summaries))))
                  #'< :key #'first))
      (%write-summaries)
      t)))

(defun %ask-for-summary (start end parts)
  "Return the model's summary of PARTS. After a failure, this question asks for no more."
  (let* ((task
          (format nil "Summarise messages ~d-~d of your conversation in at most ~d words, for your ~
                       own later use. Keep names, numbers, decisions, definitions and open ~
                       tasks. Reply with the summary alone.~%~%"
                  start (1- end) (max 30 (min 300 (floor %*context* 100)))))
         (share (- %*context* 150))
         (whole (%joined parts %newline))
         (text (if (< (%tokens (%json-text whole)) share)
                   whole
                   (%joined (mapcar (lambda (part)
                                      (%clip-tokens part (- (floor share (length parts)) 10)))
                                    parts)
                            %newline))))
    (decf %*summaries-left*)
    (multiple-value-bind (choice kind reason)
        (%post (%request-body (list (%message "user" (%join task text))) nil) 1)
      (let ((summary (%trim-blanks (%content-text (%field choice "message")))))
        (cond ((> (%size summary) 0) summary)
              ((and (eq kind :too-long) (> %*summaries-left* 0) (%shrink-view (%tokens text)))
               (%ask-for-summary start end parts))
              (t (%notice "no summary of messages ~d-~d: ~a" start (1- end)
                          (or reason "it was empty."))
                 (setq %*summaries-left* 0)
                 nil))))))

(defun %digest ()
  "Return the message that stands for all before the cut. It takes at most a third of the room."
  (let* ((stretches (%stretches))
         (share (- (floor (%room) (* 3 (length stretches))) 18))
         (question (%question-number)))
    (%message "user"
              (format nil "Earlier messages, summarised. (transcript start end) returns the raw ~
                           messages, and (search-transcript ~s) finds them.~%~
                           ~:{[messages ~d-~d] ~a~%~}~@[The question being worked on:~%~a~]"
                      "text"
                      (loop for (start end nil text) in stretches
                            collect (list start (1- end)
                                          (if text
                                              (%clip-tokens text share)
                                              "A gap: not summarised.")))
                      (and (< question (%cut))
                           (%clip-tokens (%content-text (%parsed-message question))
                                         (floor (%room) 5)))))))
